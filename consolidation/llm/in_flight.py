"""The calls that are under way: each has a thread and a reservation, and is recorded as it ends."""

import threading
import uuid
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue

from pydantic import BaseModel

from consolidation.llm.budget import CostBudget
from consolidation.llm.faults import LATER, send_with_retries, stops_all
from consolidation.llm.prices import worst_usage
from consolidation.llm.replies import read_answer
from consolidation.llm.request import Call, Fault, Reason, Reply, Transport
from consolidation.scope import Scope
from consolidation.store.answers import keep_answer
from consolidation.store.database import open_store, transaction
from consolidation.store.usage import Usage, add_usage

Outcome = tuple[str, BaseModel | Fault]
"""A call's key, with its answer or the reason for none."""

MOST_FAILURES = 12
"""After this many passing faults in a row, the server is at fault and not the requests."""


@dataclass(eq=False)
class _Flight:
    call: Call
    outcomes: deque[Outcome]
    worst: Usage
    hold: str = field(default_factory=lambda: uuid.uuid4().hex)


class InFlightCalls:
    """Only `Transport.send` runs on other threads. They are daemons, so Ctrl-C need not wait."""

    def __init__(self, scope: Scope, run: str, purse: CostBudget) -> None:
        self.halt: Fault | None = None
        """Why no further call is made."""
        self._scope, self._run, self._purse = scope, run, purse
        self._flying: set[_Flight] = set()
        self._ended: SimpleQueue[tuple[_Flight, Reply | Exception]] = SimpleQueue()
        self._stopped = threading.Event()
        self._failures = 0

    def __len__(self) -> int:
        return len(self._flying)

    def start(self, transport: Transport, call: Call, outcomes: deque[Outcome]) -> bool:
        """Start the call, unless it could pass the cost limit. `land` adds it to `outcomes`."""
        options = self._scope.options
        flight = _Flight(call, outcomes, worst_usage(options, call))
        costs, idle = [flight.worst.cost], not self._flying
        if not self._purse.reserve(
            flight.hold, costs, options.max_cost, seconds=options.timeout, wait=idle
        ):
            return False
        self._flying.add(flight)
        threading.Thread(target=self._fly, args=(transport, flight), daemon=True).start()
        return True

    def stop(self, fault: Fault) -> None:
        """Make no further call or retry."""
        self.halt = self.halt or fault
        self._stopped.set()

    def land(self, *, wait: bool = True) -> None:
        """Record every call that has ended. With `wait`, wait for one first."""
        ended = [self._ended.get()] if wait else []
        with suppress(Empty):
            while True:
                ended.append(self._ended.get_nowait())
        self._flying -= {flight for flight, _ in ended}
        if replies := [(flight, reply) for flight, reply in ended if isinstance(reply, Reply)]:
            self._record(replies)
        for _, error in ended:
            if isinstance(error, Exception):
                raise error

    def _fly(self, transport: Transport, flight: _Flight) -> None:
        try:
            reply = send_with_retries(transport, flight.call, flight.worst, self._stopped)
        except Exception as error:
            self._ended.put((flight, error))
        else:
            self._ended.put((flight, reply))

    def _record(self, replies: list[tuple[_Flight, Reply]]) -> None:
        results = [read_answer(reply, flight.call.answer) for flight, reply in replies]
        with open_store(self._scope) as db, transaction(db):
            for (flight, reply), result in zip(replies, results, strict=True):
                add_usage(db, self._run, flight.call.model, reply.usage)
                if isinstance(result, BaseModel):
                    text = result.model_dump_json(by_alias=True, round_trip=True)
                    keep_answer(db, flight.call.key, text)
        for (flight, reply), result in zip(replies, results, strict=True):
            self._purse.settle(flight.hold, reply.usage.cost)
            flight.outcomes.append((flight.call.key, result))
            self._watch(result)

    def _watch(self, result: BaseModel | Fault) -> None:
        if isinstance(result, Fault) and stops_all(result):
            self.stop(result)
        elif isinstance(result, Fault) and result.reason in (Reason.PASSING, Reason.TIMEOUT):
            self._failures += 1
            if self._failures >= MOST_FAILURES:
                message = f"{MOST_FAILURES} requests in a row failed, so no more were sent. {LATER}"
                self.stop(Fault(Reason.PASSING, message))
        else:
            self._failures = 0
