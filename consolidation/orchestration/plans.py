"""Decide which scopes a run visits, and in what order."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from fnmatch import fnmatchcase

from prefect import task

from consolidation.api import quiet
from consolidation.config import FILE_NAME, Config, Schedule, load_config
from consolidation.errors import UsageError
from consolidation.focus import Focus, new_run_id
from consolidation.orchestration.faults import shielded
from consolidation.orchestration.parameters import CONFIGURED
from consolidation.orchestration.summary import Ending, Result
from consolidation.orchestration.tasks import PRIVATE
from consolidation.orchestration.visits import HELD, impatient
from consolidation.scope import Scope


@dataclass(frozen=True)
class Plan:
    run: str
    schedule: Schedule
    focus: Focus
    due: list[Scope]
    """Longest-waiting first."""
    quiet: list[Result] = field(default_factory=list)


def configured() -> Config:
    """The settings, which must name a scope. Every run reads them anew."""
    config = load_config()
    if not config.settings.scopes:
        raise UsageError(
            f"{config.path or FILE_NAME} sets up no scope. Run `dream init`, "
            "or name another file in DREAM_CONFIG."
        )
    return config


@task(name="plan", task_run_name="plan", **PRIVATE)
def plan_nightly(only: str, max_cost: float | None) -> Plan:
    """A quiet scope is settled here, from file statuses: it gets no task and no worker."""
    with shielded("Planning"):
        config, run = configured(), new_run_id()
        if not config.scopes:
            raise UsageError(f"No folder fits the patterns in {config.path}. Check their paths.")
        scopes = [scope for scope in config.scopes if fnmatchcase(scope.name, only.strip() or "*")]
        if not scopes:
            raise UsageError(f"No scope in {config.path} fits {only!r}. `dream status` lists them.")
        plan = Plan(run, config.settings.schedule, Focus(run=run), [])
        for scope in sorted(scopes, key=quiet.waiting_since):
            if result := _if_quiet(scope, run):
                plan.quiet.append(result)
            else:
                plan.due.append(scope.with_options(max_cost=max_cost))
        return plan


def _if_quiet(scope: Scope, run: str) -> Result | None:
    with suppress(Exception):  # The scope's own task meets the fault again, and reports it.
        if report := quiet.recall(scope, run, quiet.inputs(impatient(scope))):
            if report.held:
                return Result.of(scope.label, report, Ending.HELD, HELD)
            return Result.of(scope.label, report, Ending.QUIET)
    return None


@task(name="plan", task_run_name="plan", **PRIVATE)
def plan_rerun(
    name: str,
    stages: Sequence[str],
    since: date | None,
    note: str,
    engine: str,
    model: str,
    again: bool,
) -> Plan:
    with shielded("Planning"):
        config, run = configured(), new_run_id()
        if not name.strip() and len(config.scopes) != 1:
            some = ", ".join(scope.name for scope in config.scopes[:10])
            raise UsageError(f"Say which scope to run. {config.path} has: {some or 'none'}.")
        scope = config.scope(name.strip()) if name.strip() else config.scopes[0]
        scope = scope.with_options(
            since=since, engine=None if engine == CONFIGURED else engine, model=model or None
        )
        focus = Focus(tuple(stages), note.strip() or None, again, run=run)
        return Plan(run, config.settings.schedule, focus, [scope])
