"""Get a validated answer to each request, or the reason why there is none."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from consolidation.errors import UsageError
from consolidation.focus import Focus
from consolidation.llm import faults
from consolidation.llm.batches import BatchSender
from consolidation.llm.budget import CostBudget
from consolidation.llm.faults import ModelFault, Reason
from consolidation.llm.providers import ClaudeProvider, OpenAIProvider, Provider, provider_for
from consolidation.llm.replies import cached_replies, resolve_cached
from consolidation.llm.request import A, ModelCall, PendingCalls, Request, Transport
from consolidation.llm.sending import CircuitBreaker, ConcurrentSender
from consolidation.scope import Scope
from consolidation.store.answers import PendingBatch, open_batches
from consolidation.store.database import open_store
from consolidation.tally import Tally

if TYPE_CHECKING:
    from consolidation.llm.claude import Claude


class ModelClient:
    """Asks a scope's model on behalf of one run. Use it from one thread.

    Clients with the same run id share one `max_cost`, across scopes and processes.
    """

    def __init__(self, scope: Scope, run: str, tally: Tally, focus: Focus) -> None:
        self.provider = provider_for(scope.options)
        self.budget = CostBudget(scope.home, run, scope.options.max_cost, owner=scope.key)
        self._scope, self._tally, self._focus = scope, tally, focus
        self._breaker = CircuitBreaker()
        self._singles = ConcurrentSender(scope, run, self.budget, self._breaker)
        self._batches = BatchSender(scope, run, self.budget, self._breaker)
        self._dumped = 0
        self._reported: set[str] = set()

    def ask(self, requests: Sequence[Request[A]], activity: str) -> list[A | ModelFault]:
        """Return each request's answer or fault, and show progress under the name `activity`.

        Equal requests share one call. The caller must not hold the store (rule 11).
        """
        calls = [self.provider.prepare(request) for request in requests]
        pending = PendingCalls(calls, partial(self._tally.progress, activity))
        with open_store(self._scope) as db:
            cached = {} if self._focus.again else cached_replies(db, pending.due)
            batches = open_batches(db) if self.provider.has_batches else []
        if self._focus.dry_run:
            paid = set(cached).union(*(batch.models for batch in batches))
            for call in (call for call in pending.due.values() if call.key not in paid):
                self._warn_of_price(call)
                if self._focus.dump:
                    self._dump(call, self._focus.dump)
            unsent = faults.DRY_RUN
        else:
            resolve_cached(self._scope, cached, pending)
            if pending.due and not self._breaker.fault:
                self._send(pending, batches)
            unsent = self._breaker.fault or faults.over_limit(self.budget.limit)
        for key in list(pending.due):
            pending.resolve(key, unsent)
        return [cast(A | ModelFault, pending.results[call.key]) for call in calls]

    def report(self, label: str, fault: ModelFault, *, optional: bool = False) -> None:
        """Tell the user of a fault, once for each cause.

        The run counts as unfinished, unless the request was `optional`.
        """
        if fault is faults.DRY_RUN or fault.message in self._reported:
            return
        if optional and fault is not faults.WAITING:
            self._tally.problem(label, fault.message + fault.detail)
            return
        self._reported.add(fault.message)
        self._tally.causes.add(fault.reason.value)
        if fault is faults.WAITING:
            self._tally.notice(fault.message)
        where = label if fault.reason.splittable else f"{self._scope.options.engine} engine"
        self._tally.leave(where, fault.message + fault.detail)

    @cached_property
    def _transport(self) -> Transport:
        return transport_for(self.provider)

    def _dump(self, call: ModelCall, folder: Path) -> None:
        """Write a dry run's request to a numbered file, exactly as it would be sent."""
        self._dumped += 1
        rendered = self._transport.render(call)
        words = "-".join(re.findall(r"[a-z0-9]+", call.label.lower()))[:60]
        path = folder / f"{self._dumped:04}-{words}-{call.key[:8]}.{self.provider.request_suffix}"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
            path.write_bytes(rendered.encode())
        except OSError as error:
            message = f"Cannot write {path}: {error.strerror}. Name another folder."
            raise UsageError(message) from None

    def _send(self, pending: PendingCalls, batches: list[PendingBatch]) -> None:
        self._warn_of_price(next(iter(pending.due.values())))
        try:
            self._transport.open()
            with closing(self._transport) as transport:
                self._batches.send(cast("Claude", transport), pending, batches)
                if not self.provider.is_batched:
                    self._singles.send(transport, pending)
        except ModelFault as fault:
            # A whole batch or the connection failed, so halving a request would not help.
            reason = Reason.TRANSIENT if fault.reason.splittable else fault.reason
            self._breaker.trip(replace(fault, reason=reason))

    def _warn_of_price(self, call: ModelCall) -> None:
        if self._scope.options.batch and not self.provider.has_batches:
            self._tally.notice("This provider has no batches, so requests cost the full price.")
        if (price := self.provider.price(call.model)).assumed:
            self._tally.notice(
                f"The price of {call.model} is unknown, so costs assume ${price.input:g} and "
                f"${price.output:g} for a million tokens in and out. Set `prices` in dream.toml."
            )


def transport_for(provider: Provider) -> Transport:
    """Make the provider's transport. Its library is imported only now, as that can take seconds."""
    if isinstance(provider, ClaudeProvider):
        from consolidation.llm.claude import Claude

        return Claude(provider)
    if isinstance(provider, OpenAIProvider):
        from consolidation.llm.openai import OpenAI

        return OpenAI(provider)
    from consolidation.llm.command import Command

    return Command(provider.options)
