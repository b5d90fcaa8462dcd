"""Decide which scopes a run takes, and in what order."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from fnmatch import fnmatchcase

from consolidation.api import quiet
from consolidation.api.discovery import discover
from consolidation.config import FILE_NAME, Config, load_config
from consolidation.config.settings import Schedule
from consolidation.errors import UsageError
from consolidation.focus import Focus, new_run_id
from consolidation.memory import load_memory
from consolidation.orchestration.errors import redact_errors
from consolidation.orchestration.parameters import CONFIGURED
from consolidation.orchestration.summary import HELD, Ending, ScopeResult
from consolidation.scope import Scope, dream_home

LAST_NOTIFY = "notify.txt"


@dataclass(frozen=True)
class Plan:
    run: str
    schedule: Schedule
    focus: Focus
    due: list[Scope]
    """The scopes with work to do, the longest-waiting first."""
    quiet: list[ScopeResult] = field(default_factory=list)
    claims: frozenset[str] = frozenset()
    """The keys of the claims of `focus.note`, before the run."""


def configured() -> Config:
    """Read the settings, which must name a scope."""
    config = load_config()
    _remember_notify(config.settings.schedule.notify or "")
    if not config.settings.scopes:
        raise UsageError(
            f"{config.path or FILE_NAME} sets up no scope. Run `dream init`, "
            "or name another file in DREAM_CONFIG."
        )
    return config


def notify_block() -> str:
    """The `notify` setting. While the file is broken, it is the one that was last read."""
    try:
        return load_config().settings.schedule.notify or ""
    except UsageError:
        return _last_notify()


def _last_notify() -> str:
    try:
        return (dream_home() / LAST_NOTIFY).read_text("utf-8")
    except (OSError, ValueError):
        return ""


def _remember_notify(block: str) -> None:
    if block != _last_notify():
        with suppress(OSError):  # The scopes report a home that cannot be written.
            dream_home().mkdir(mode=0o700, parents=True, exist_ok=True)
            (dream_home() / LAST_NOTIFY).write_text(block, "utf-8")


def plan_nightly(only: str, max_cost: float | None) -> Plan:
    """Plan a night on the scopes that fit `only`. A quiet one gets no task and no worker."""
    with redact_errors("Planning"):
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


def without_batch_wait(scope: Scope) -> Scope:
    """The scope as a worker runs it. The flow waits for batches, so that no worker does."""
    return scope.with_options(batch_wait=0) if scope.options.batch else scope


def _if_quiet(scope: Scope, run: str) -> ScopeResult | None:
    if scope.has_unfinished_forget:  # A night first finishes it.
        return None
    with suppress(Exception):  # The scope's own task meets the fault again, and reports it.
        if report := quiet.recall(scope, run, quiet.inputs(without_batch_wait(discover(scope)))):
            if report.held:
                return ScopeResult.of(scope.label, report, Ending.HELD, HELD)
            return ScopeResult.of(scope.label, report, Ending.QUIET)
    return None


def plan_rerun(
    name: str,
    stages: Sequence[str],
    since: date | None,
    note: str,
    engine: str,
    model: str,
    again: bool,
) -> Plan:
    """Plan a night on one scope. A wrong call is refused here, before it counts as a night."""
    with redact_errors("Planning"):
        config, run = configured(), new_run_id()
        if not name.strip() and len(config.scopes) != 1:
            some = ", ".join(scope.name for scope in config.scopes[:10])
            raise UsageError(f"Say which scope to run. {config.path} has: {some or 'none'}.")
        scope = config.scope(name.strip()) if name.strip() else config.scopes[0]
        scope = scope.with_options(
            since=since,
            engine=None if engine == CONFIGURED else engine,
            model=model.strip() or None,
        )
        if model.strip() and scope.options.engine in ("offline", "command"):
            raise UsageError(
                f"The {scope.options.engine} engine takes no model. "
                "Choose the engine claude or openai, or leave `model` empty."
            )
        focus = Focus(tuple(stages), note.strip() or None, again, run=run)
        if focus.ordinary and (result := _if_quiet(scope, run)):
            return Plan(run, config.settings.schedule, focus, [], [result])
        return Plan(run, config.settings.schedule, focus, [scope], claims=_claims(scope, focus))


def _claims(scope: Scope, focus: Focus) -> frozenset[str]:
    if not focus.note:
        return frozenset()
    if "check" not in focus.chosen_stages:
        raise UsageError("Only the check stage takes a note. Add it, or leave `note` empty.")
    memory = load_memory(scope)
    try:
        return frozenset(claim.key for note in memory.named(focus.note) for claim in note.claims)
    except UsageError:  # Its hint names other notes, which Prefect is not told.
        raise UsageError(
            f"{scope.label} has no note {focus.note!r}. "
            f"`dream notes --scope {scope.label}` lists them."
        ) from None
