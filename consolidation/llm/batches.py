"""Submit Message Batches and collect them, so that no interruption pays for one twice."""

import time
import uuid
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from consolidation.llm import faults
from consolidation.llm.budget import CostBudget
from consolidation.llm.faults import ModelFault, Reason
from consolidation.llm.providers import provider_for
from consolidation.llm.replies import cache_reply, resolve_cached
from consolidation.llm.request import ModelCall, ModelReply, PendingCalls
from consolidation.llm.sending import CircuitBreaker, retry_delay
from consolidation.scope import Scope
from consolidation.store import answers
from consolidation.store.answers import PendingBatch
from consolidation.store.database import open_store, transaction
from consolidation.store.runs import add_usage
from consolidation.tally import Usage

if TYPE_CHECKING:
    from consolidation.llm.claude import Claude

MOST_REQUESTS = 10_000
MOST_BYTES = 100_000_000
CLOCK_SKEW = timedelta(minutes=15)
_LOST = ModelReply(fault=faults.transient("A batch lost a request."))


class BatchSender:
    """Collects a scope's open batches, and submits new ones if the scope has `batch` set."""

    def __init__(self, scope: Scope, run: str, budget: CostBudget, breaker: CircuitBreaker) -> None:
        self._scope, self._run, self._budget, self._breaker = scope, run, budget, breaker
        self._submits = provider_for(scope.options).is_batched
        self._seconds_left = scope.options.batch_wait if self._submits else 0.0

    def send(self, api: "Claude", pending: PendingCalls, batches: list[PendingBatch]) -> None:
        """Resolve the due calls that are in a batch, or that it can put in one.

        `batches` are those that are open. All of a run's waiting together takes `batch_wait`.
        """
        submitted: set[str] = set()
        pause = 0.1
        while True:
            batches = [b for b in batches if not self._resolve_ended(api, b, pending, submitted)]
            coming = set().union(*(batch.models for batch in batches))
            rest = [c for c in pending.affordable(self._budget.limit) if c.key not in coming]
            if self._submits and not self._breaker.fault and (batch := self._submit(api, rest)):
                batches.append(batch)
                submitted.update(batch.models)
            elif coming.isdisjoint(pending.due) or self._seconds_left <= 0:
                break
            else:
                time.sleep(min(pause, self._seconds_left))
                self._seconds_left -= pause
                pause = min(pause * 2, 30)
        for key in coming & pending.due.keys():
            pending.resolve(key, faults.WAITING)

    def _submit(self, api: "Claude", calls: Sequence[ModelCall]) -> PendingBatch | None:
        """Submit the leading calls that fit one batch and the cost limit. None if none does."""
        token, costs, size = uuid.uuid4().hex[:16], [], 0
        for call in calls[:MOST_REQUESTS]:
            costs.append(call.worst.cost)
            if (size := size + len(call.text.encode())) > MOST_BYTES:
                break
        if not (calls := calls[: self._budget.reserve(token, costs, seconds=0, wait=True)]):
            return None
        models = {call.key: call.model for call in calls}
        batch = PendingBatch(token, "", self._run, self._budget.name, datetime.now(UTC), models)
        # Stored first: if the API's reply never reaches the store, the batch can be looked for.
        with open_store(self._scope) as db:
            answers.add_batch(db, batch)
        try:
            batch_id = _create(api, {f"{token}-{call.key}": call for call in calls})
        except ModelFault as fault:
            if fault.declined or fault.reason in (Reason.FATAL, Reason.REJECTED):
                self._close(batch, {})
            raise
        self._record_id(batch, batch_id)
        return replace(batch, id=batch_id)

    def _resolve_ended(
        self, api: "Claude", batch: PendingBatch, pending: PendingCalls, submitted: set[str]
    ) -> bool:
        """Resolve due calls with the batch's replies if it has ended, and return whether it has.

        A call that an earlier run's batch failed to answer stays due, and is sent anew.
        """
        try:
            replies = self._collect(api, batch)
        except ModelFault as fault:
            if fault.stops_run:
                raise
            return False
        if replies is None:
            return False
        final = dict.fromkeys(submitted & batch.models.keys(), _LOST)
        for key, reply in replies.items():
            if key in submitted or not reply.fault or reply.fault.reason.splittable:
                final[key] = reply
                if reply.fault and reply.fault.stops_run:
                    self._breaker.trip(reply.fault)
        resolve_cached(self._scope, final, pending)
        return True

    def _collect(self, api: "Claude", batch: PendingBatch) -> dict[str, ModelReply] | None:
        """Cache the batch's replies and return them by key, or None if it has not ended.

        A batch whose id was lost is looked for by its time and size. The API shows the requests'
        own ids, which tell for sure, only once a batch has ended.
        """
        earliest = batch.created - CLOCK_SKEW
        latest = batch.created + timedelta(seconds=self._scope.options.timeout) + CLOCK_SKEW
        ids = [batch.id] if batch.id else api.batches_between(earliest, latest, len(batch.models))
        models = {f"{batch.token}-{key}": model for key, model in batch.models.items()}
        unfinished = False
        for batch_id in ids:
            replies = api.batch_replies(batch_id, models)
            if replies:
                if not batch.id:
                    self._record_id(batch, batch_id)
                return self._close(batch, {n.partition("-")[2]: r for n, r in replies.items()})
            unfinished |= replies is None
        return None if unfinished else self._close(batch, {})

    def _record_id(self, batch: PendingBatch, batch_id: str) -> None:
        """Store the id that the API gave the batch, and count its requests as calls."""
        with open_store(self._scope) as db, transaction(db):
            answers.name_batch(db, batch.token, batch_id)
            for model, count in Counter(batch.models.values()).items():
                add_usage(db, batch.run, model, Usage(calls=count))

    def _close(self, batch: PendingBatch, replies: dict[str, ModelReply]) -> dict[str, ModelReply]:
        """Remove the batch from the store, charge the run that submitted it, and cache its replies.

        Return the replies, or none if `dream forget` ran since, as they may repeat forgotten text.
        """
        used = dict.fromkeys(batch.models.values(), Usage())
        for key, reply in replies.items():
            used[batch.models[key]] += reply.usage
        with open_store(self._scope) as db, transaction(db):
            if not (stored := answers.close_batch(db, batch.token)):
                return {}
            for model, usage in used.items():
                add_usage(db, batch.run, model, replace(usage, calls=0))
            replies = replies if stored.wanted else {}
            for key, reply in replies.items():
                cache_reply(db, key, reply)
        spent = sum(usage.cost for usage in used.values())
        replace(self._budget, name=batch.purse).settle(batch.token, spent)
        return replies


def _create(api: "Claude", calls: Mapping[str, ModelCall], retries: int = 0) -> str:
    """Create a batch, and retry only if the server declined it. Otherwise it may exist already."""
    try:
        return api.create_batch(calls)
    except ModelFault as fault:
        if not fault.declined or (delay := retry_delay(fault, retries)) is None:
            raise
    time.sleep(delay)
    return _create(api, calls, retries + 1)
