"""One visit to one scope, on whichever worker it falls to."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from consolidation.api import night
from consolidation.api.report import Report
from consolidation.focus import Focus
from consolidation.llm.request import Reason
from consolidation.orchestration.faults import Failure, shielded
from consolidation.orchestration.summary import Delay, Ending, Result
from consolidation.scope import Scope

HELD = "The policy held its changes: the night would change an unusual share of its notes."


@dataclass(frozen=True)
class Visit:
    scope: Scope
    focus: Focus
    returning: bool = False
    """The flow will come back for a batch, so the stages after it can wait."""


def impatient(scope: Scope) -> Scope:
    """The flow waits for batches, so that no worker does."""
    return scope.with_options(batch_wait=0) if scope.options.batch else scope


class Shortfall(Failure):
    """The stages ran, but the model could not be reached."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return self.result.cause


class Stay:
    """A visit under way, with the scope's lock held."""

    def __init__(self, visit: Visit, begun: night.Night) -> None:
        self.visit, self.night = visit, begun

    def stages(self) -> Iterator[str]:
        for stage in self.night.stages:
            if self.visit.returning and Reason.WAITING in self.night.causes:
                return
            yield stage

    def finish(self) -> Result:
        result = self._result(self.night.finish())
        if result.ending is Ending.FAILED:
            raise Shortfall(result)
        return result

    def _result(self, report: Report) -> Result:
        scope, causes = self.visit.scope, self.night.causes
        name = scope.label
        if causes & {Reason.FATAL, Reason.PASSING, Reason.TIMEOUT}:
            # What a transport says of itself never quotes a prompt, an answer or a server.
            told = [
                p.message for p in report.problems if p.path == f"{scope.options.engine} engine"
            ]
            cause = " ".join(told) or "The model did not answer in time."
            delay = None if Reason.FATAL in causes else Delay.FAULT
            return Result.of(name, report, Ending.FAILED, cause, delay)
        if Reason.WAITING in causes:
            cause = "A batch has not ended. The next run picks up its answers."
            return Result.of(name, report, Ending.UNFINISHED, cause, Delay.BATCH)
        if report.held:
            return Result.of(name, report, Ending.HELD, HELD)
        if Reason.LIMIT in causes:
            cause = "The cost limit was reached. The next run carries on."
            return Result.of(name, report, Ending.UNFINISHED, cause, Delay.MONEY)
        if report.unfinished:
            cause = "Some work is left for the next run. `dream run` lists it."
            return Result.of(name, report, Ending.UNFINISHED, cause)
        return Result.of(name, report, Ending.DONE)


@contextmanager
def staying(visit: Visit) -> Iterator[Stay]:
    with shielded("The night"):
        if not visit.scope.state.is_dir():  # The flow made it before it sent the visit.
            raise Failure(
                f"This worker cannot see {visit.scope.state}. Every worker needs DREAM_HOME, "
                "the memory folders and the transcripts at the same paths."
            )
        with night.begin(visit.scope, visit.focus) as begun:
            yield Stay(visit, begun)
