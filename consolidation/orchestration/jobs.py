"""One scope's night as a job for a worker, and how it ended."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from consolidation.api.night import begin
from consolidation.focus import Focus
from consolidation.llm.faults import Reason
from consolidation.orchestration.errors import FlowError, redact_errors
from consolidation.orchestration.summary import HELD, Ending, RetryCause, ScopeResult
from consolidation.scope import Scope
from consolidation.stages.night import Night
from consolidation.stages.pipeline import Stage


@dataclass(frozen=True)
class ScopeJob:
    scope: Scope
    focus: Focus
    resumes: bool = False
    """Whether a later pass will come back for a batch, so that the stages after it can wait."""

    def is_due(self, run: Night, name: str) -> bool:
        """Whether the stage of this name is to run now."""
        waits = self.resumes and Reason.WAITING in run.context.tally.causes
        return name in self.focus.chosen_stages and not waits


class ModelUnavailable(FlowError):
    """The stages ran, but the model could not be reached."""

    def __init__(self, result: ScopeResult) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return self.result.cause


@contextmanager
def begin_job(job: ScopeJob) -> Iterator[Night]:
    """Lock the job's scope and begin its night."""
    with redact_errors("The night"):
        if not job.scope.state.is_dir():  # The flow made it before it sent the job.
            raise FlowError(
                f"This worker cannot see {job.scope.state}. Every worker needs DREAM_HOME, "
                "the memory folders and the transcripts at the same paths."
            )
        with begin(job.scope, job.focus) as run:
            yield run


def run_redacted(run: Night, stage: Stage) -> int:
    """Run a stage with its errors redacted, and return how many changes it proposed."""
    with redact_errors(stage.name):
        return run.run_stage(stage)


def finish(run: Night) -> ScopeResult:
    """Finish the night, and say how it ended. Raises `ModelUnavailable` to fail its task."""
    report, causes = run.finish(), run.context.tally.causes
    result = partial(ScopeResult.of, run.scope.label, report)
    if causes & {Reason.FATAL, Reason.TRANSIENT, Reason.TIMEOUT}:
        # What a transport says of itself never quotes a prompt, an answer or a server.
        engine = f"{run.scope.options.engine} engine"
        told = " ".join(problem.message for problem in report.problems if problem.path == engine)
        raise ModelUnavailable(result(Ending.FAILED, told or "The model did not answer in time."))
    if Reason.WAITING in causes:
        cause = "A batch has not ended. The next run picks up its answers."
        return result(Ending.UNFINISHED, cause, RetryCause.BATCH)
    if report.held:
        return result(Ending.HELD, HELD)
    if Reason.LIMIT in causes:
        cause = "The cost limit was reached. The next run carries on."
        return result(Ending.UNFINISHED, cause, RetryCause.COST_LIMIT)
    if report.unfinished:
        return result(
            Ending.UNFINISHED, "Some work is left for the next run. `dream run` lists it."
        )
    return result(Ending.DONE)
