"""Run one night on every scope, in this process and under one cost limit."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from consolidation.api import night, quiet
from consolidation.config import Config
from consolidation.errors import DreamError, UsageError
from consolidation.focus import Focus, new_run_id
from consolidation.scope import Scope
from consolidation.stages.report import Report
from consolidation.store.database import database_path, open_store
from consolidation.store.runs import run_usage
from consolidation.tally import Progress, Usage, no_progress


@dataclass(frozen=True)
class Outcome:
    """One scope's night. With an `error`, the report holds only what was spent."""

    scope: Scope
    report: Report
    error: str | None = None

    @property
    def is_done(self) -> bool:
        return not (self.error or self.report.unfinished)


@dataclass(frozen=True)
class Totals:
    run: str
    outcomes: list[Outcome]
    """In the order of dream.toml."""

    @property
    def usage(self) -> Usage:
        return sum((outcome.report.usage for outcome in self.outcomes), Usage())

    @property
    def estimate(self) -> Usage | None:
        estimates = [each.report.estimate for each in self.outcomes if each.report.estimate]
        return sum(estimates, Usage()) if estimates else None

    def as_json(self) -> dict[str, Any]:
        return {
            "run": self.run,
            "usage": asdict(self.usage),
            "estimate": self.estimate and asdict(self.estimate),
            "scopes": [
                {"scope": each.scope.label, "error": each.error} | each.report.as_json()
                for each in self.outcomes
            ],
        }


def run_all(
    config: Config, flags: Mapping[str, object], focus: Focus, progress: Progress = no_progress
) -> Totals:
    """Run a night on each scope, the longest-waiting first. One that fails stops no other.

    The cost limit is `max_cost` among the flags, or else at the top of the file.
    """
    if not config.scopes:
        raise UsageError("No scope is set up. Run `dream init`, or give --memory.")
    focus.require_known_stages()
    scopes = [_within(s, config.settings.max_cost).with_options(**flags) for s in config.scopes]
    run, outcomes = focus.run or new_run_id(), {}
    for done, scope in enumerate(sorted(scopes, key=quiet.waiting_since)):
        progress("Scopes", done, len(scopes))
        own = replace(focus, run=run, dump=focus.dump and focus.dump / scope.key)
        try:
            outcomes[scope.name] = Outcome(scope, night.run(scope, own, progress))
        except Exception as error:
            spent = Report(run, usage=_spent(scope, run), unfinished=True)
            outcomes[scope.name] = Outcome(scope, spent, _cause(error))
    return Totals(run, [outcomes[scope.name] for scope in scopes])


def _within(scope: Scope, limit: float) -> Scope:
    """Lower the scope's cost limit to the night's, if it is higher."""
    return scope.with_options(max_cost=limit) if scope.options.max_cost > limit else scope


def _cause(error: Exception) -> str:
    """Describe an error. An unforeseen one's own text is left out, since it may quote a note."""
    if isinstance(error, DreamError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'}: {error.strerror}. Mend that."
    return f"It stopped with {type(error).__name__}. Run this scope alone to see where."


def _spent(scope: Scope, run: str) -> Usage:
    with suppress(DreamError, OSError):
        if database_path(scope).exists():
            with open_store(scope) as db:
                return run_usage(db, run)
    return Usage()
