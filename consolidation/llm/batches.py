"""Submit Message Batches and collect them, so that no interruption pays for one twice."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from consolidation.llm.budget import CostBudget
from consolidation.llm.faults import BAD_ANSWERS
from consolidation.llm.prices import worst_usage
from consolidation.llm.request import Call, Fault, Reason, Reply
from consolidation.scope import Scope
from consolidation.store import answers
from consolidation.store.answers import Batch
from consolidation.store.database import open_store, transaction
from consolidation.store.usage import Usage, add_usage

if TYPE_CHECKING:
    from consolidation.llm.claude import Claude

MOST_REQUESTS = 10_000
MOST_BYTES = 100_000_000
CLOCK_SKEW = timedelta(minutes=15)


@dataclass(frozen=True)
class Batches:
    """A scope's batches. Each method raises a `Fault` when the API cannot be used."""

    scope: Scope
    run: str
    purse: CostBudget
    api: "Claude"

    def submit(self, calls: Sequence[Call]) -> Batch | None:
        """Submit the leading calls that fit one batch and the cost limit. `None` if none does."""
        options, token = self.scope.options, uuid.uuid4().hex[:16]
        costs, size = [], 0
        for call in calls[:MOST_REQUESTS]:
            costs.append(worst_usage(options, call, batch=True).cost)
            if (size := size + len(call.text.encode())) > MOST_BYTES:
                break
        calls = calls[: self.purse.reserve(token, costs, options.max_cost, seconds=0, wait=True)]
        if not calls:
            return None
        models = {call.key: call.model for call in calls}
        batch = Batch(token, "", self.run, self.purse.name, datetime.now(UTC), models)
        # Stored first: if the API's reply never reaches the store, the batch can be looked for.
        with open_store(self.scope) as db:
            answers.add_batch(db, batch)
        try:
            batch_id = self.api.create_batch({f"{token}-{call.key}": call for call in calls})
        except Fault as fault:
            if fault.declined or fault.reason in (Reason.FATAL, Reason.REJECTED):
                self._close(batch, {})
            raise
        return self._confirm(batch, batch_id)

    def collect(self, batch: Batch) -> dict[str, Reply] | None:
        """Keep the batch's replies and return them by key, or `None` if it has not ended."""
        models = {f"{batch.token}-{key}": model for key, model in batch.models.items()}
        unfinished = False
        for batch_id in [batch.id] if batch.id else self._candidates(batch):
            replies = self.api.batch_replies(batch_id, models)
            if replies:
                if not batch.id:
                    self._confirm(batch, batch_id)
                return self._close(batch, {n.partition("-")[2]: r for n, r in replies.items()})
            unfinished |= replies is None
        return None if unfinished else self._close(batch, {})

    def _candidates(self, batch: Batch) -> list[str]:
        """Batches that may be this one. The API shows custom ids only once a batch has ended."""
        latest = batch.created + timedelta(seconds=self.scope.options.timeout) + CLOCK_SKEW
        return self.api.batches_between(batch.created - CLOCK_SKEW, latest, len(batch.models))

    def _confirm(self, batch: Batch, batch_id: str) -> Batch:
        models = list(batch.models.values())
        with open_store(self.scope) as db, transaction(db):
            answers.name_batch(db, batch.token, batch_id)
            for model in set(models):
                add_usage(db, batch.run, model, Usage(calls=models.count(model)))
        return replace(batch, id=batch_id)

    def _close(self, batch: Batch, replies: dict[str, Reply]) -> dict[str, Reply]:
        """The answer models may belong to another night, so replies are validated when read."""
        used = dict.fromkeys(batch.models.values(), Usage())
        for key, reply in replies.items():
            used[batch.models[key]] += reply.usage
        with open_store(self.scope) as db, transaction(db):
            if not (stored := answers.close_batch(db, batch.token)):
                return {}
            for model, usage in used.items():
                add_usage(db, batch.run, model, replace(usage, calls=0))
            replies = replies if stored.wanted else {}
            for key, reply in replies.items():
                if not reply.fault:
                    answers.keep_answer(db, key, reply.text.encode("utf-8", "replace").decode())
                elif reply.fault.reason in BAD_ANSWERS:
                    answers.keep_answer(db, key, "", reply.fault.reason)
        spent = sum(usage.cost for usage in used.values())
        CostBudget(self.scope.home, batch.purse).settle(batch.token, spent)
        return replies
