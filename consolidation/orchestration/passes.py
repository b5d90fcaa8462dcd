"""Run a plan's scopes in passes. Each pass maps the night over the scopes that are still due.

Every kind of fault is retried in one place:

- a model's request, by the model client in `llm/`;
- a fault of the disk or the store, by the stage's task;
- a lost worker, a scope that another run holds, and a batch that has not ended, by another pass.
"""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from consolidation.api import review
from consolidation.changes.model import Status
from consolidation.errors import DreamError
from consolidation.orchestration.errors import FlowError, ScopeBusy, redact_errors
from consolidation.orchestration.jobs import ModelUnavailable, ScopeJob
from consolidation.orchestration.plans import Plan, without_batch_wait
from consolidation.orchestration.summary import Ending, RetryCause, ScopeResult, Summary
from consolidation.orchestration.workers import NightTask, chunk_size, map_jobs, run_here
from consolidation.scope import Scope
from consolidation.store.database import database_path, open_store
from consolidation.store.runs import run_usage

MOST_CRASHES = 3
"""A scope fails when it has lost this many workers."""
BUSY_SECONDS = 3600.0
"""How long to wait for a scope that another run holds."""
LONGEST_PAUSE = 300.0


def run_scopes(plan: Plan, night: NightTask) -> Summary:
    """Run `night` on each scope that is due, in the plan's order. One that fails stops no other."""
    results: dict[str, ScopeResult] = {}
    crashes: Counter[str] = Counter()
    due, waited, pause, first_ended = plan.due, 0.0, 1.0, 0.0
    unfunded: list[Scope] = []
    had_batch = False
    while due:
        jobs = [_job(scope, plan, waited) for scope in due]
        with redact_errors("Starting the scopes"):
            ended = _run_pass(plan, night, jobs, crashes)
        results |= ended
        first_ended = first_ended or time.monotonic()
        waited = time.monotonic() - first_ended
        causes = {name: result.retry for name, result in ended.items()}
        had_batch |= RetryCause.BATCH in causes.values()
        unfunded += [scope for scope in due if causes[scope.label] is RetryCause.COST_LIMIT]
        due = [
            scope
            for scope, job in zip(due, jobs, strict=True)
            if _gets_another(job, causes[scope.label], crashes, waited)
        ]
        if due:
            longest = min(_may_wait(scope, causes[scope.label]) for scope in due) - waited
            time.sleep(seconds := max(min(pause, longest), 0))
            waited, pause = waited + seconds, min(pause + seconds, LONGEST_PAUSE)
        elif had_batch:
            # A batch reserves its worst cost, so its end can free money for scopes that had none.
            due = [scope for scope in unfunded if waited < _may_wait(scope, RetryCause.BATCH)]
            unfunded, had_batch, pause = [], False, 1.0
    counted = (_with_counts(results[scope.label], scope, plan.run) for scope in plan.due)
    return Summary(plan.run, (*counted, *plan.quiet))


def _job(scope: Scope, plan: Plan, waited: float) -> ScopeJob:
    with suppress(OSError):  # The job reports it.
        scope.make_state()
    if plan.focus.again:  # A second pass would ignore the first one's answers, so this one waits.
        return ScopeJob(scope, plan.focus)
    resumes = waited < _may_wait(scope, RetryCause.BATCH)
    return ScopeJob(without_batch_wait(scope), plan.focus, resumes)


def _may_wait(scope: Scope, cause: RetryCause | None) -> float:
    """How many seconds after the first pass a scope still waits for this."""
    if cause is RetryCause.BATCH:
        return scope.options.batch_wait if scope.options.batch else 0
    return BUSY_SECONDS if cause is RetryCause.BUSY else 0


def _gets_another(
    job: ScopeJob, cause: RetryCause | None, crashes: Counter[str], waited: float
) -> bool:
    if cause is RetryCause.BATCH:
        return job.resumes  # The last pass comes when time is up, and runs the remaining stages.
    if cause is RetryCause.BUSY:
        return waited < BUSY_SECONDS
    return cause is RetryCause.CRASH and crashes[job.scope.label] < MOST_CRASHES


def _run_pass(
    plan: Plan, night: NightTask, jobs: Sequence[ScopeJob], crashes: Counter[str]
) -> dict[str, ScopeResult]:
    """Run each job once, and add to `crashes` the scopes that were running when a worker was lost.

    A process pool fails all of its unfinished jobs when one worker dies. So a scope that may have
    been the cause gets a pool of its own from then on.
    """
    workers, dask = plan.schedule.workers, plan.schedule.dask
    in_process = min(workers, len(plan.due)) == 1 and not dask
    shared = [job for job in jobs if not crashes[job.scope.label]]
    alone = [[job] for job in jobs if crashes[job.scope.label]]
    results: dict[str, ScopeResult] = {}
    for group in filter(None, [shared, *alone]):
        outcomes = run_here(night, group) if in_process else map_jobs(night, group, workers, dask)
        ended = [_result(job.scope.label, each) for job, each in zip(group, outcomes, strict=True)]
        lost = [result.scope for result in ended if result.retry is RetryCause.CRASH]
        # Jobs start in order, so the others had not begun.
        crashes.update(lost[: workers * chunk_size(len(group), workers)])
        results |= {result.scope: result for result in ended}
    return results


def _result(name: str, outcome: object) -> ScopeResult:
    if isinstance(outcome, ScopeResult):
        return outcome
    if isinstance(outcome, ModelUnavailable):
        return outcome.result
    if isinstance(outcome, FlowError):
        retry = RetryCause.BUSY if isinstance(outcome, ScopeBusy) else None
        return ScopeResult(name, Ending.FAILED, str(outcome), retry)
    cause = "Its worker was lost. It may have been killed, or have run out of memory."
    return ScopeResult(name, Ending.FAILED, cause, RetryCause.CRASH)


def _with_counts(result: ScopeResult, scope: Scope, run: str) -> ScopeResult:
    """Fill in the counts and cost of a night that broke off, and so has no report."""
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
