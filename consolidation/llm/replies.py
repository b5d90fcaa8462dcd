"""Find and validate the answer in a reply, and cache replies so that none is paid for twice."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import orjson
from pydantic import BaseModel, ValidationError

from consolidation.llm.faults import INVALID, REFUSED, REJECTED, TRUNCATED, ModelFault
from consolidation.llm.request import ModelReply, PendingCalls
from consolidation.scope import Scope
from consolidation.store.answers import drop_answers, keep_answer, kept_answers
from consolidation.store.database import Database, open_store

_THINKING = re.compile(
    r"""\A\s*<think>.*?(?:</think>|\Z)
      | \A.*?(?:</think>|\.\.\.done\ thinking\.)(?=[ \t\r]*\n|\{"\w)
      | \A\s*Thinking\.\.\.\n.*""",
    re.DOTALL | re.VERBOSE,
)
"""Reasoning before the answer. Some servers leave out its opening tag, and Ollama has its own."""
_EMPTY = re.compile(r"\s*(?:```\w*\s*)?\{\s*\}\s*(?:```\s*)?")
_OPENING = re.compile(r'\{\s*"')
_INSIDE = re.compile(r'(?:[\[,]|"\s*:)\s*\Z')
_MOST_UNCLOSED = 10
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}]', re.DOTALL)
_STORED_FAULTS = {fault.reason.value: fault for fault in (REFUSED, TRUNCATED, INVALID, REJECTED)}


def read_answer(reply: ModelReply, model: type[BaseModel]) -> BaseModel | ModelFault:
    """Return the last outermost JSON object that has a field of `model`, if it is valid.

    Nothing less will do. Where every field has a default, a fragment or an error message would
    validate as an answer with nothing to report, and its work would be skipped for good.
    """
    if reply.fault:
        return reply.fault
    text = _THINKING.sub("", reply.text, count=1)
    if _EMPTY.fullmatch(text):
        return _validate({}, model)
    fields = {field.alias or name for name, field in model.model_fields.items()}
    for span in reversed(list(_objects(text))):
        if span is None:
            return TRUNCATED
        try:
            data = orjson.loads(span)
        except orjson.JSONDecodeError:
            return INVALID
        if data.keys() & fields and "properties" not in data.keys() - fields:
            return _validate(data, model)
    return INVALID


def _objects(text: str) -> Iterator[str | None]:
    """Yield each outermost JSON object in the text, and None for one that is never closed.

    After an unclosed object, any that stands as a field's value or a list's item is skipped,
    since it is probably a part of that one.
    """
    position = unclosed = 0
    while unclosed < _MOST_UNCLOSED and (opening := _OPENING.search(text, position)):
        position = opening.end()
        if unclosed and _INSIDE.search(text[max(0, opening.start() - 200) : opening.start()]):
            continue
        depth = 0
        for token in _TOKEN.finditer(text, opening.start()):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if not depth:
                position = token.end()
                yield text[opening.start() : position]
                break
        else:
            unclosed += 1
            yield None


def _validate(data: dict[str, Any], model: type[BaseModel]) -> BaseModel | ModelFault:
    """Validate the data, trying enum values in lower case too, since models vary their case."""
    for _ in range(2):
        try:
            return model.model_validate(data)
        except ValidationError as error:
            for detail in error.errors():
                if detail["type"] in ("enum", "literal_error"):
                    _lower(data, detail["loc"])
    return INVALID


def _lower(data: Any, place: tuple[int | str, ...]) -> None:
    """Put the string at a validation error's location in lower case."""
    for step in place:
        try:
            value = data[step]
        except (LookupError, TypeError):
            continue  # The step names a member of a union, not a place in the data.
        if isinstance(value, str):
            data[step] = value.lower()
            return
        data = value


def cache_reply(db: Database, key: str, reply: ModelReply) -> None:
    """Store a batch's reply unvalidated, since the run that collects it may not have asked it."""
    if not reply.fault:
        keep_answer(db, key, reply.text.encode("utf-8", "replace").decode())
    elif reply.fault.reason in _STORED_FAULTS:
        keep_answer(db, key, "", reply.fault.reason)


def cached_replies(db: Database, keys: Collection[str]) -> dict[str, ModelReply]:
    kept = kept_answers(db, keys).items()
    return {key: ModelReply(text, fault=_STORED_FAULTS.get(reason)) for key, (text, reason) in kept}


def resolve_cached(scope: Scope, replies: Mapping[str, ModelReply], pending: PendingCalls) -> None:
    """Resolve due calls with these stored replies. A bad one is dropped, to be asked next time."""
    keys = [key for key in pending.due if key in replies]
    for key in keys:
        pending.resolve(key, read_answer(replies[key], pending.due[key].answer))
    if bad := [key for key in keys if isinstance(pending.results[key], ModelFault)]:
        with open_store(scope) as db:
            drop_answers(db, bad)
