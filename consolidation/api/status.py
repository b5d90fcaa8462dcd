"""Report how a scope stands, and what its past nights found and cost."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from consolidation.api.discovery import discover
from consolidation.api.listing import injected
from consolidation.api.quiet import last_night
from consolidation.changes.model import Kind, Status, Verdict
from consolidation.config import offers
from consolidation.errors import DreamError
from consolidation.memory import load_memory
from consolidation.scope import Scope
from consolidation.stages.decisions import with_kept_budget
from consolidation.stages.note_status import note_statuses
from consolidation.store import bookmarks, changes, events, runs
from consolidation.store.database import has_store, open_store
from consolidation.store.runs import Run, usage_by_run
from consolidation.tally import Problem, Tally, Usage
from consolidation.transcripts.discovery import printable, transcript_files


@dataclass(frozen=True)
class BudgetUse:
    """The size of the injected list, against its budget."""

    path: str
    tokens: int
    limit: int
    cut_by_host: bool
    """The end of the list lies past what the host loads."""
    is_set: bool
    """The user set the budget. Otherwise it limits only the lines that dream adds."""


@dataclass
class ScopeStatus:
    """How a scope stands. With an `error`, it holds only what was read before the error."""

    scope: Scope
    sessions: int = 0
    events: int = 0
    newest_session: datetime | None = None
    notes: dict[str, int] = field(default_factory=dict)
    """The number with each verdict, worst first."""
    pending: dict[str, int] = field(default_factory=dict)
    """The number of pending changes of each kind, riskiest first."""
    budget: BudgetUse | None = None
    """None if the host has no injected list."""
    last_run: Run | None = None
    last_night: datetime | None = None
    """Unlike `last_run`, this includes nights that had nothing to do."""
    problems: list[Problem] = field(default_factory=list)
    error: str | None = None

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "scope"}
        return {
            "scope": self.scope.label,
            "memory": str(self.scope.memory),
            **fields,
            "budget": self.budget and asdict(self.budget),
            "last_run": self.last_run and asdict(self.last_run),
            "problems": [asdict(problem) for problem in self.problems],
        }


@dataclass(frozen=True)
class PastNight:
    run: Run
    usage: Usage


def status(scope: Scope) -> ScopeStatus:
    """Return the scope's sessions, notes by verdict, pending changes, budget use and last run.

    A damaged scope gives a status with an error. One that was never used gets no store.
    """
    found = ScopeStatus(scope)
    try:
        _fill(found)
    except DreamError as error:
        found.error = str(error)
    except OSError as error:
        found.error = f"{error.filename or scope.memory}: {error.strerror}. Mend that."
    return found


def past_nights(scope: Scope) -> list[PastNight]:
    """Return each night that had work to do, newest first."""
    with open_store(scope) as db:
        used = usage_by_run(db)
        return [PastNight(run, used.get(run.id, Usage())) for run in runs.latest(db)]


def scope_problems(scope: Scope) -> list[Problem]:
    """Report projects that are missing, and a `forget` that has not finished."""
    missing = "This project is missing, so it checks no note. Correct `projects` in dream.toml."
    gone = (path for path in scope.projects if not path.exists())
    found = [Problem(str(path), missing) for path in gone if not _was_worktree(scope, path)]
    if scope.has_unfinished_forget:
        remedy = "Run the same command again."
        found.append(Problem(scope.label, f"A `dream forget` was interrupted. {remedy}"))
    return found


def _was_worktree(scope: Scope, path: Path) -> bool:
    """Whether `dream init` listed the path after the main checkout. Such paths come and go."""
    offered = offers.read(scope.config) if scope.config and path != scope.projects[0] else set()
    return offers.was_made(offered, filter(None, (scope.memory, scope.folder)), "projects", path)


def _fill(found: ScopeStatus) -> None:
    if not (path := found.scope.memory).exists():
        raise DreamError(f"{path} does not exist. Restore it, or correct `memory`.")
    scope = found.scope = discover(found.scope)
    used = has_store(scope)
    memory = load_memory(scope, tally := Tally())
    faults: list[OSError] = []
    transcript_files(scope, faults.append)
    for fault in faults:
        tally.problem(printable(fault.filename), f"It cannot be read: {fault.strerror}.")
    found.problems = [*tally.problems, *scope_problems(scope)]
    found.last_night = last_night(scope)
    if (listed := injected(kept := with_kept_budget(scope), ranked=False)).path:
        is_set, is_cut = "budget" in kept.options.model_fields_set, bool(listed.overflow)
        found.budget = BudgetUse(listed.path, listed.tokens, listed.budget, is_cut, is_set)
    verdicts, pending = Counter({Verdict.UNVERIFIED: len(memory.notes)}), {}
    if used:
        with open_store(scope) as db:
            found.problems += bookmarks.problems(db)
            verdicts = Counter(note.verdict for note in note_statuses(db, memory).values())
            pending = changes.counts(db, Status.PROPOSED)
            found.sessions, found.events = events.totals(db)
            found.newest_session = events.clock(db)
            found.last_run = next(iter(runs.latest(db, 1)), None)
    found.notes = {str(verdict): verdicts[verdict] for verdict in Verdict}
    found.pending = {str(kind): pending[kind] for kind in Kind if kind in pending}
