"""From prompts to valid answers, or to clear reasons why not."""

import re
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from consolidation.errors import UsageError
from consolidation.llm import prices
from consolidation.llm.batches import Batches
from consolidation.llm.budget import CostBudget
from consolidation.llm.calls import prepare, transport_for
from consolidation.llm.faults import BAD_ANSWERS, LATER, stops_all
from consolidation.llm.in_flight import InFlightCalls, Outcome
from consolidation.llm.providers import provider_for
from consolidation.llm.replies import read_answer
from consolidation.llm.request import A, Call, Fault, Reason, Reply, Request, Tier, Transport
from consolidation.scope import Scope
from consolidation.store.answers import Batch, drop_answers, kept_answers, open_batches
from consolidation.store.database import database_path, open_store
from consolidation.tally import Tally

if TYPE_CHECKING:
    from consolidation.llm.claude import Claude

WAITING = Fault(Reason.WAITING, "A batch has not ended yet. The next run picks up its answers.")
DRY_RUN = Fault(Reason.DRY_RUN, "")


class ModelClient:
    """Asks a scope's model on behalf of one run. Use it from one thread.

    `fresh` ignores kept answers. Askers with one `purse` share one `max_cost`, across scopes and
    processes. A dry run only writes each request into the folder `dump`.
    """

    def __init__(
        self,
        scope: Scope,
        run: str,
        tally: Tally,
        *,
        dry_run: bool = False,
        dump: Path | None = None,
        fresh: bool = False,
        purse: str | None = None,
    ) -> None:
        self._dumped = 0
        self._scope, self._run, self._tally, self._options = scope, run, tally, scope.options
        self._provider = provider_for(scope.options)
        self._dry_run, self._dump, self._fresh = dry_run, dump, fresh
        owner = f"{scope.key}/{run}"
        self._purse = CostBudget(scope.home, purse or owner, owner)
        self._flights = InFlightCalls(scope, run, self._purse)
        self._faults: dict[Request[Any], Fault] = {}
        self._reported: set[str] = set()
        self._is_optional = False
        self._users = 0
        self._patience = self._options.batch_wait if self._options.batch else 0.0

    def limit(self, tier: Tier) -> int:
        """The characters that fit in a request's `system` and `prompt` together."""
        return prices.prompt_limit(self._options, tier)

    @contextmanager
    def optional(self) -> Iterator[None]:
        """A request that fails in this block is listed, and leaves the night finished."""
        self._is_optional = True
        try:
            yield
        finally:
            self._is_optional = False

    @contextmanager
    def keeping_back(self, dollars: float) -> Iterator[None]:
        """Within the block, leave so much of the cost limit unspent."""
        self._purse.kept_back = dollars
        try:
            yield
        finally:
            self._purse.kept_back = 0.0

    def reason(self, request: Request[Any]) -> Reason | None:
        """Why the request was last given no answer. `None` if it was answered."""
        return fault.reason if (fault := self._faults.get(request)) else None

    def give_up(self, request: Request[Any]) -> None:
        """Report an unanswered request's fault, since its parts will not be asked instead."""
        self._report(request.label, self._faults[request])

    def ask(self, requests: Iterable[Request[A]]) -> Iterator[tuple[Request[A], A | None]]:
        """Start the requests in order, and yield each as it ends. `None` means not answered.

        Do not hold the store while iterating. The loop's body may call `ask` again.
        """
        calls: dict[str, Call] = {}
        askers: dict[str, list[Request[A]]] = {}
        for request in requests:
            call = prepare(self._options, request)
            calls.setdefault(call.key, call)
            askers.setdefault(call.key, []).append(request)
        if not calls:
            return
        labels = {key: same[0].label for key, same in askers.items()}
        for key, result in self._rehearse(calls, labels) if self._dry_run else self._answer(calls):
            for request in askers[key]:
                if isinstance(result, Fault):
                    self._faults[request] = result
                    if not (request.divisible and result.reason.splittable):
                        self.give_up(request)
                    yield request, None
                else:
                    self._faults.pop(request, None)
                    yield request, cast(A, result)

    @cached_property
    def _transport(self) -> Transport:
        return transport_for(self._options)

    def _report(self, label: str, fault: Fault) -> None:
        if fault is DRY_RUN or fault.message in self._reported:
            return
        if self._is_optional and fault is not WAITING:
            self._tally.problem(label, fault.message + fault.detail)
            return
        self._reported.add(fault.message)
        self._tally.causes.add(fault.reason.value)
        if fault is WAITING:
            self._tally.notice(fault.message)
        where = label if fault.reason.splittable else f"{self._options.engine} engine"
        self._tally.leave(where, fault.message + fault.detail)

    def _kept(self, calls: dict[str, Call]) -> tuple[dict[str, Reply], list[Batch]]:
        """The replies that were paid for already, and the batches that will bring more."""
        if not database_path(self._scope).exists():
            return {}, []
        with open_store(self._scope) as db:
            kept = {} if self._fresh else kept_answers(db, calls)
            batches = open_batches(db) if self._provider.has_batches else []
        return {
            key: Reply(text, fault=BAD_ANSWERS[Reason(fault)] if fault else None)
            for key, (text, fault) in kept.items()
        }, batches

    def _rehearse(self, calls: dict[str, Call], labels: dict[str, str]) -> Iterator[Outcome]:
        kept, batches = self._kept(calls)
        paid = set(kept).union(*(batch.models for batch in batches))
        for key, call in calls.items():
            if key not in paid:
                self._mention_price(call)
                if self._dump:
                    self._write(self._dump, call, labels[key])
            yield key, DRY_RUN

    def _write(self, folder: Path, call: Call, label: str) -> None:
        words = "-".join(re.findall(r"[a-z0-9]+", label.lower()))[:60]
        suffix = self._provider.request_suffix
        self._dumped += 1
        path = folder / f"{self._dumped:04}-{words}-{call.key[:8]}.{suffix}"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
            path.write_bytes(self._transport.render(call).encode())
        except OSError as error:
            raise UsageError(
                f"Cannot write {path}: {error.strerror}. Name another folder."
            ) from None

    def _mention_price(self, call: Call) -> None:
        if self._options.batch and not self._provider.has_batches:
            self._tally.notice("This provider has no batches, so requests cost the full price.")
        if (price := prices.price_of(self._options, call.model)).assumed:
            self._tally.notice(
                f"The price of {call.model} is unknown, so costs assume ${price.input:g} and "
                f"${price.output:g} for a million tokens in and out. Set `prices` in dream.toml."
            )

    def _answer(self, due: dict[str, Call]) -> Iterator[Outcome]:
        """Every step takes the calls that it deals with out of `due`."""
        kept, batches = self._kept(due)
        yield from self._read(kept, due)
        if due and not self._flights.halt:
            self._mention_price(next(iter(due.values())))
            try:
                with self._connected():
                    yield from self._batched(due, batches)
                    yield from self._direct(due)
            except Fault as fault:
                # A fault of a whole batch, or of the connection, is no single request's doing.
                reason = Reason.PASSING if fault.reason.splittable else fault.reason
                self._flights.stop(Fault(reason, fault.message, detail=fault.detail))
        for key in due:
            yield key, self._flights.halt or self._over_limit

    @property
    def _over_limit(self) -> Fault:
        message = f"Stopped before the cost limit of ${self._options.max_cost:g}. {LATER}"
        return Fault(Reason.LIMIT, f"{message} Raise --max-cost to do more in one night.")

    def _read(self, replies: dict[str, Reply], due: dict[str, Call]) -> list[Outcome]:
        """Validate stored replies. A bad one is reported once, and then asked for again."""
        keys = [key for key in due if key in replies]
        outcomes = [(key, read_answer(replies[key], due.pop(key).answer)) for key in keys]
        if bad := [key for key, result in outcomes if isinstance(result, Fault)]:
            with open_store(self._scope) as db:
                drop_answers(db, bad)
        return outcomes

    @contextmanager
    def _connected(self) -> Iterator[None]:
        """Hold the transport open. What is under way when the caller leaves is still kept."""
        if not self._users:
            self._transport.open()
        self._users += 1
        try:
            yield
        except GeneratorExit:
            while self._flights and not sys.is_finalizing():  # At exit, threads are frozen.
                self._flights.land()
            raise
        except KeyboardInterrupt:
            self._flights.stop(Fault(Reason.PASSING, f"The run was interrupted. {LATER}"))
            self._flights.land(wait=False)
            raise
        finally:
            self._users -= 1
            if not self._users:
                self._transport.close()

    def _too_dear(self, due: dict[str, Call], *, batch: bool) -> Iterator[Outcome]:
        """Calls that no night could afford, which must not hold up those behind them."""
        for key, call in list(due.items()):
            if prices.worst_usage(self._options, call, batch=batch).cost > self._options.max_cost:
                del due[key]
                yield key, self._over_limit

    def _direct(self, due: dict[str, Call]) -> Iterator[Outcome]:
        if self._batching:
            return
        yield from self._too_dear(due, batch=False)
        flights, started = self._flights, 0
        outcomes: deque[Outcome] = deque()
        while True:
            while due and not flights.halt and len(flights) < self._options.concurrency:
                call = next(iter(due.values()))
                if not flights.start(self._transport, call, outcomes):
                    break
                del due[call.key]
                started += 1
            if outcomes:
                started -= 1
                yield outcomes.popleft()
                flights.land(wait=False)
            elif flights and (started or (due and not flights.halt)):
                flights.land()
            else:
                return

    @property
    def _batching(self) -> bool:
        return prices.is_batched(self._options)

    def _batched(self, due: dict[str, Call], batches: list[Batch]) -> Iterator[Outcome]:
        """Collect earlier batches. When batching, also submit the rest and wait for a while."""
        api = Batches(self._scope, self._run, self._purse, cast("Claude", self._transport))
        if self._batching:
            yield from self._too_dear(due, batch=True)
        submitted: set[str] = set()
        pause = 0.1
        while True:
            yield from self._collect(api, batches, due, submitted)
            coming = set().union(*(batch.models for batch in batches))
            rest = [call for key, call in due.items() if key not in coming]
            if rest and self._batching and not self._flights.halt and (batch := api.submit(rest)):
                batches.append(batch)
                submitted.update(batch.models)
                continue
            if coming.isdisjoint(due) or self._patience <= 0:
                break
            time.sleep(min(pause, self._patience))
            self._patience -= pause
            pause = min(pause * 2, 30)
        for key in [key for key in due if key in coming]:
            del due[key]
            yield key, WAITING

    def _collect(
        self, api: Batches, batches: list[Batch], due: dict[str, Call], submitted: set[str]
    ) -> Iterator[Outcome]:
        """A request that an earlier night's batch failed to answer stays due, and is sent anew."""
        for batch in list(batches):
            try:
                replies = api.collect(batch)
            except Fault as fault:
                if stops_all(fault):
                    raise
                continue
            if replies is None:
                continue
            batches.remove(batch)
            lost = Reply(fault=Fault(Reason.PASSING, f"A batch lost a request. {LATER}"))
            replies = dict.fromkeys(submitted & batch.models.keys(), lost) | {
                key: reply
                for key, reply in replies.items()
                if key in submitted or not reply.fault or reply.fault.reason.splittable
            }
            for key, result in self._read(replies, due):
                if isinstance(result, Fault) and stops_all(result):
                    self._flights.stop(result)
                yield key, result
