"""Visit every scope of a plan. One that must wait gives its worker to the next."""

import heapq
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace

from consolidation.errors import DreamError
from consolidation.orchestration.crews import Crew, NightTask
from consolidation.orchestration.faults import BusyFailure, Failure, shielded
from consolidation.orchestration.plans import Plan
from consolidation.orchestration.summary import Delay, Ending, Result, Summary
from consolidation.orchestration.visits import Shortfall, Visit
from consolidation.scope import Scope
from consolidation.store.database import database_path, open_store
from consolidation.store.usage import run_usage

FAULT_PAUSES = (5.0, 60.0)
"""Seconds before each further visit, after a lost worker or a model server's passing fault."""
BUSY_SECONDS = 3600.0
LONGEST_PAUSE = 300.0


@dataclass(order=True)
class _Turn:
    due: float
    place: int
    scope: Scope = field(compare=False)
    began: float = field(default=0.0, compare=False)
    delays: Counter[Delay] = field(default_factory=Counter, compare=False)

    def visit(self, plan: Plan) -> Visit:
        self.began = self.began or time.monotonic()
        # With `again`, a second visit would ignore the first one's answers, so it waits in place.
        if self.scope.options.engine != "claude" or plan.focus.again:
            return Visit(self.scope, plan.focus)
        returning = self._patience(Delay.BATCH) > 0
        return Visit(self.scope.with_options(batch_wait=0), plan.focus, returning)

    def postpone(self, visit: Visit, delay: Delay) -> bool:
        """Set the time of the next visit. False if the scope has had its chances."""
        earlier = self.delays[delay]
        self.delays[delay] += 1
        if delay is Delay.FAULT:
            if earlier >= len(FAULT_PAUSES):
                return False
            pause = FAULT_PAUSES[earlier]
        elif visit.returning if delay is Delay.BATCH else self._patience(delay) > 0:
            pause = min(2.0 ** min(earlier, 16), LONGEST_PAUSE, self._patience(delay))
        else:
            return False
        self.due = time.monotonic() + pause
        return True

    def _patience(self, delay: Delay) -> float:
        options = self.scope.options
        seconds = BUSY_SECONDS if delay is Delay.BUSY else options.batch_wait * options.batch
        return self.began + seconds - time.monotonic()


def visit_all(plan: Plan, night: NightTask) -> Summary:
    """Scopes start in the plan's order, and no scope's failure stops another."""
    waiting = [_Turn(0.0, place, scope) for place, scope in enumerate(plan.due)]
    started: dict[str, _Turn] = {}
    results = list(plan.quiet)
    with shielded("Starting the scopes"), Crew(plan.schedule, len(waiting), night) as crew:
        while waiting or crew.busy:
            pause = waiting[0].due - time.monotonic() if waiting and crew.busy < crew.size else None
            if pause is not None and pause <= 0:
                turn = heapq.heappop(waiting)
                started[turn.scope.label] = turn
                with suppress(OSError):  # The visit reports it.
                    turn.scope.make_state()
                crew.start(turn.visit(plan))
            elif ended := crew.collect(pause):
                visit, outcome = ended
                turn, result = started.pop(visit.scope.label), _result(visit, outcome)
                if result.delay and turn.postpone(visit, result.delay):
                    heapq.heappush(waiting, turn)
                else:
                    results.append(_with_cost(result, visit.scope, plan.run))
    return Summary(plan.run, tuple(results))


def _result(visit: Visit, outcome: object) -> Result:
    name = visit.scope.label
    if isinstance(outcome, Result):
        return outcome
    if isinstance(outcome, Shortfall):
        return outcome.result
    if isinstance(outcome, Failure):
        delay = Delay.BUSY if isinstance(outcome, BusyFailure) else None
        return Result(name, Ending.FAILED, str(outcome), delay)
    cause = "Its worker was lost. It may have been killed, or have run out of memory."
    return Result(name, Ending.FAILED, cause, Delay.FAULT)


def _with_cost(result: Result, scope: Scope, run: str) -> Result:
    """A night that broke off has no report, but what it spent still counts."""
    with suppress(DreamError, OSError):
        if result.ending is Ending.FAILED and database_path(scope).exists():
            with open_store(scope) as db:
                return replace(result, usage=run_usage(db, run))
    return result
