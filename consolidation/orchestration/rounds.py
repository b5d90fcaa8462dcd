"""Visit every scope of a plan. One that must wait gives its worker to the next."""

import heapq
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace

from consolidation.api import review
from consolidation.changes.model import Status
from consolidation.errors import DreamError
from consolidation.orchestration.crews import Crew, NightTask
from consolidation.orchestration.faults import BusyFailure, Failure, shielded
from consolidation.orchestration.plans import Plan
from consolidation.orchestration.summary import Delay, Ending, Result, Summary
from consolidation.orchestration.visits import Shortfall, Visit, impatient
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
        if plan.focus.again:
            return Visit(self.scope, plan.focus)
        returning = self.patience(Delay.BATCH) > 0
        return Visit(impatient(self.scope), plan.focus, returning)

    def postpone(self, visit: Visit, delay: Delay) -> bool:
        """Set the time of the next visit. False if the scope has had its chances."""
        earlier = self.delays[delay]
        self.delays[delay] += 1
        # The last visit for a batch comes when time is up, and runs the remaining stages.
        patient = {Delay.BATCH: visit.returning, Delay.BUSY: self.patience(Delay.BUSY) > 0}
        if delay is Delay.FAULT and earlier < len(FAULT_PAUSES):
            pause = FAULT_PAUSES[earlier]
        elif patient.get(delay):
            pause = min(2.0 ** min(earlier, 16), LONGEST_PAUSE, self.patience(delay))
        else:
            return False
        self.due = time.monotonic() + pause
        return True

    def patience(self, delay: Delay) -> float:
        options = self.scope.options
        seconds = BUSY_SECONDS if delay is Delay.BUSY else options.batch_wait * options.batch
        return self.began + seconds - time.monotonic()


class _Rounds:
    def __init__(self, plan: Plan, crew: Crew) -> None:
        self.plan, self.crew = plan, crew
        self.turns = {s.label: _Turn(0.0, place, s) for place, s in enumerate(plan.due)}
        self.results: dict[str, Result] = {}

    def run(self) -> None:
        """A batch reserves its worst cost, so its end can free money for scopes that had none."""
        turns = list(self.turns.values())
        while turns:
            batched = self._round(turns)
            turns = [
                turn
                for name, turn in self.turns.items()
                if batched
                and self.results[name].delay is Delay.MONEY
                and turn.patience(Delay.BATCH) > 0
            ]

    def _round(self, waiting: list[_Turn]) -> bool:
        """Visit until no scope is worth waiting for. True if any waited for a batch."""
        crew, batched = self.crew, False
        for turn in waiting:
            turn.due = 0.0
        while waiting or crew.busy:
            pause = waiting[0].due - time.monotonic() if waiting and crew.busy < crew.size else None
            if pause is not None and pause <= 0:
                turn = heapq.heappop(waiting)
                with suppress(OSError):  # The visit reports it.
                    turn.scope.make_state()
                crew.start(turn.visit(self.plan))
            elif ended := crew.collect(pause):
                visit, outcome = ended
                turn = self.turns[visit.scope.label]
                result = self.results[visit.scope.label] = _result(visit, outcome)
                batched |= result.delay is Delay.BATCH
                if result.delay and turn.postpone(visit, result.delay):
                    heapq.heappush(waiting, turn)
        return batched


def visit_all(plan: Plan, night: NightTask) -> Summary:
    """Scopes start in the plan's order, and no scope's failure stops another."""
    with shielded("Starting the scopes"), Crew(plan.schedule, len(plan.due), night) as crew:
        rounds = _Rounds(plan, crew)
        rounds.run()
    results = (_with_counts(rounds.results[scope.label], scope, plan.run) for scope in plan.due)
    return Summary(plan.run, (*results, *plan.quiet))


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


def _with_counts(result: Result, scope: Scope, run: str) -> Result:
    """A night that broke off has no report, so its counts and its cost come from the store."""
    try:
        if result.ending is not Ending.FAILED or not database_path(scope).exists():
            return result
        with open_store(scope) as db:
            statuses = Counter(change.status for change in review.list_changes(scope, run=run))
            return replace(
                result,
                proposed=statuses[Status.PROPOSED],
                applied=statuses[Status.APPLIED],
                pending=len(review.inbox(scope)),
                usage=run_usage(db, run),
            )
    except (DreamError, OSError):
        return replace(result, cause=f"{result.cause} Its changes could not be counted.")
