"""Send single calls side by side, and record the answer and the cost of each as it ends."""

import uuid
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import partial
from threading import Event, Thread

from consolidation.llm.budget import CostBudget
from consolidation.llm.cache import cache_answer
from consolidation.llm.faults import ModelFault
from consolidation.llm.replies import read_answer
from consolidation.llm.request import ModelCall, ModelReply, PendingCalls
from consolidation.llm.retries import CircuitBreaker, send_with_retries
from consolidation.llm.transports import Transport
from consolidation.scope import Scope
from consolidation.store.database import open_store, transaction
from consolidation.store.usage import add_usage

_Running = dict[Future[ModelReply], tuple[ModelCall, str]]
"""Each call that is under way, with the name of its reservation in the budget."""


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
                    future = _in_background(partial(send_with_retries, transport, call, stopped))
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
                    cache_answer(db, call.key, result)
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
