"""Keep answers in the store under their call's key, so that no request is paid for twice."""

from collections.abc import Collection, Mapping

from pydantic import BaseModel

from consolidation.llm import faults
from consolidation.llm.faults import ModelFault
from consolidation.llm.replies import read_answer
from consolidation.llm.request import ModelReply, PendingCalls
from consolidation.scope import Scope
from consolidation.store.answers import drop_answers, keep_answer, kept_answers
from consolidation.store.database import Database, open_store

_STORED_FAULTS = {
    fault.reason.value: fault
    for fault in (faults.REFUSED, faults.TRUNCATED, faults.INVALID, faults.REJECTED)
}


def cache_answer(db: Database, key: str, result: BaseModel | ModelFault) -> None:
    """Store a single call's result, if it is a valid answer."""
    if isinstance(result, BaseModel):
        keep_answer(db, key, result.model_dump_json(by_alias=True, round_trip=True))


def cache_reply(db: Database, key: str, reply: ModelReply) -> None:
    """Store a batch's reply unvalidated, since the run that collects it may not have asked it."""
    if not reply.fault:
        keep_answer(db, key, reply.text.encode("utf-8", "replace").decode())
    elif reply.fault.reason in _STORED_FAULTS:
        keep_answer(db, key, "", reply.fault.reason)


def cached_replies(db: Database, keys: Collection[str]) -> dict[str, ModelReply]:
    return {
        key: ModelReply(text, fault=_STORED_FAULTS.get(reason))
        for key, (text, reason) in kept_answers(db, keys).items()
    }


def resolve_cached(scope: Scope, replies: Mapping[str, ModelReply], pending: PendingCalls) -> None:
    """Resolve due calls with these stored replies. A bad one is dropped, to be asked next time."""
    keys = [key for key in pending.due if key in replies]
    for key in keys:
        pending.resolve(key, read_answer(replies[key], pending.due[key].answer))
    if bad := [key for key in keys if isinstance(pending.results[key], ModelFault)]:
        with open_store(scope) as db:
            drop_answers(db, bad)
