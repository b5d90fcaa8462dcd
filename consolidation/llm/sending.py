"""Send single calls side by side, retry transient faults, and stop if a server keeps failing.

These are the only retries of a request. The anthropic SDK's own are off: they obey a Retry-After
of any length, and repeat a call that timed out, which may be billed twice and pass the cost limit.
"""

import uuid
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from functools import partial
from threading import Event, Thread

from consolidation.llm import faults
from consolidation.llm.budget import CostBudget
from consolidation.llm.faults import LONGEST_WAIT, ModelFault, Reason
from consolidation.llm.replies import read_answer
from consolidation.llm.request import ModelCall, ModelReply, PendingCalls, Transport
from consolidation.scope import Scope
from consolidation.store.answers import keep_answer
from consolidation.store.database import open_store, transaction
from consolidation.store.runs import add_usage
from consolidation.tally import Usage

WAITS = (1.0, 4.0)
"""Seconds before each retry, unless the server names its own."""
MOST_FAILURES = 12
"""After this many transient faults in a row, the server is to blame and not the requests."""
_Running = dict[Future[ModelReply], tuple[ModelCall, str]]
"""Each call that is under way, with the name of its reservation in the budget."""


def retry_delay(fault: ModelFault, retries: int) -> float | None:
    """Return the seconds to wait before the next attempt, or None if there should be none."""
    if not fault.retry or retries == len(WAITS) or (fault.wait or 0) > LONGEST_WAIT:
        return None
    return WAITS[retries] if fault.wait is None else fault.wait


def _send_with_retries(transport: Transport, call: ModelCall, stopped: Event) -> ModelReply:
    """Send a call, and return the last attempt's reply with the usage of them all.

    A call that timed out may have been billed in full, so it counts at its worst.
    """
    used, retries = Usage(), 0
    while True:
        try:
            reply = transport.send(call)
            return replace(reply, usage=used + reply.usage)
        except ModelFault as fault:
            used += call.worst if fault.reason is Reason.TIMEOUT else Usage(int(fault.sent))
            if (delay := retry_delay(fault, retries)) is None or stopped.wait(delay):
                return ModelReply("", used, fault)
            retries += 1


@dataclass
class CircuitBreaker:
    """Stops a run's calls for good once they cannot succeed."""

    fault: ModelFault | None = None
    """Why no further call is made."""
    failures: int = 0

    def trip(self, fault: ModelFault) -> None:
        self.fault = self.fault or fault

    def watch(self, fault: ModelFault | None) -> None:
        """Count how a call ended. Trip on a hopeless fault, or on too many failures in a row."""
        if fault and fault.stops_run:
            self.trip(fault)
        elif fault and fault.reason in (Reason.TRANSIENT, Reason.TIMEOUT):
            self.failures += 1
            if self.failures >= MOST_FAILURES:
                cause = f"{MOST_FAILURES} requests in a row failed, so no more were sent."
                self.trip(faults.transient(cause))
        else:
            self.failures = 0


@dataclass(frozen=True)
class ConcurrentSender:
    """Sends up to `concurrency` calls at once. Only the transport runs on other threads."""

    scope: Scope
    run: str
    budget: CostBudget
    breaker: CircuitBreaker

    def send(self, transport: Transport, pending: PendingCalls) -> None:
        """Start the calls in order, until all have ended, or the budget or breaker stops them."""
        options, stopped = self.scope.options, Event()
        waiting = deque(pending.affordable(self.budget.limit))
        running: _Running = {}
        try:
            while True:
                while waiting and len(running) < options.concurrency and not self.breaker.fault:
                    hold, costs = uuid.uuid4().hex, [waiting[0].worst.cost]
                    if not self.budget.reserve(hold, costs, options.timeout, wait=not running):
                        break
                    call = waiting.popleft()
                    future = _in_background(partial(_send_with_retries, transport, call, stopped))
                    running[future] = call, hold
                if not running:
                    return
                wait(running, return_when=FIRST_COMPLETED)
                self._record_ended(running, pending)
                if self.breaker.fault:
                    stopped.set()
        except KeyboardInterrupt:
            self._record_ended(running, pending)
            raise
        finally:
            stopped.set()

    def _record_ended(self, running: _Running, pending: PendingCalls) -> None:
        """Take the calls that have ended out of `running`, and store what they gave and cost."""
        done = {future: running.pop(future) for future in list(running) if future.done()}
        ended = [
            (call, hold, future.result().usage, read_answer(future.result(), call.answer))
            for future, (call, hold) in done.items()
            if not future.exception()
        ]
        if ended:
            with open_store(self.scope) as db, transaction(db):
                for call, _, usage, result in ended:
                    add_usage(db, self.run, call.model, usage)
                    if not isinstance(result, ModelFault):
                        answer = result.model_dump_json(by_alias=True, round_trip=True)
                        keep_answer(db, call.key, answer)
        for call, hold, usage, result in ended:
            self.budget.settle(hold, usage.cost)
            self.breaker.watch(result if isinstance(result, ModelFault) else None)
            pending.resolve(call.key, result)
        for future in done:
            future.result()  # Raises a transport's own bug, now that the other answers are safe.


def _in_background(work: Callable[[], ModelReply]) -> Future[ModelReply]:
    """Run the work on a daemon thread.

    Python joins a `ThreadPoolExecutor`'s threads at exit, so Ctrl-C would wait for the model.
    """
    future: Future[ModelReply] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future
