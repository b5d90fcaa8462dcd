"""One scope's night: the seven stages as Prefect tasks.

Each stage's task returns how many changes it proposed. `dream run` runs the same stages without
Prefect, from the list in `stages/pipeline.py`.
"""

from prefect import task

from consolidation.orchestration.jobs import ScopeJob, begin_job, finish, run_redacted
from consolidation.orchestration.summary import ScopeResult
from consolidation.orchestration.tasks import PRIVATE, stage_settings
from consolidation.stages import pipeline
from consolidation.stages.night import Night


@task(task_run_name="night: {job.scope.label}", **PRIVATE)
def night(job: ScopeJob) -> ScopeResult:
    """Lock the scope, and run the stages in order."""
    with begin_job(job) as run:
        for stage in (ingest, learn, check, merge, repair, wiki, promote):
            if job.is_due(run, stage.name):
                stage(run)
        return finish(run)


@task(**stage_settings("ingest"))
def ingest(run: Night) -> int:
    """Read new transcripts into the store: `stages/ingest.py`."""
    return run_redacted(run, pipeline.INGEST)


@task(**stage_settings("learn"))
def learn(run: Night) -> int:
    """Propose notes from the new sessions: `stages/learn.py`."""
    return run_redacted(run, pipeline.LEARN)


@task(**stage_settings("check"))
def check(run: Night) -> int:
    """Judge claims against sessions and the checkout, and propose corrections: `stages/check/`."""
    return run_redacted(run, pipeline.CHECK)


@task(**stage_settings("merge"))
def merge(run: Night) -> int:
    """Propose merges of duplicate notes: `stages/merge/`."""
    return run_redacted(run, pipeline.MERGE)


@task(**stage_settings("repair"))
def repair(run: Night) -> int:
    """Mend broken links and index lines: `stages/repair.py`."""
    return run_redacted(run, pipeline.REPAIR)


@task(**stage_settings("wiki"))
def wiki(run: Night) -> int:
    """Draw dated facts from the notes, and render a page for each subject: `stages/wiki/`."""
    return run_redacted(run, pipeline.WIKI)


@task(**stage_settings("promote"))
def promote(run: Night) -> int:
    """Fit the list that every session loads to its budget: `stages/promote/`."""
    return run_redacted(run, pipeline.PROMOTE)
