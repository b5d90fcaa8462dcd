"""List, apply, reject and undo changes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from consolidation.api import quiet
from consolidation.changes import log, proposals, writer
from consolidation.changes.edits import paths_of
from consolidation.changes.model import Change, Kind, Status
from consolidation.changes.preview import Preview
from consolidation.errors import ConflictError, UsageError
from consolidation.memory.layout import layout_of
from consolidation.memory.links import links
from consolidation.scope import Scope
from consolidation.store import runs
from consolidation.store.database import Database, open_store
from consolidation.tally import Progress, no_progress

_OVERTAKEN = (Status.PROPOSED, Status.SUPERSEDED)


@dataclass
class Outcome:
    """What came of a decision."""

    done: list[Change] = field(default_factory=list)
    failed: list[Change] = field(default_factory=list)
    """Each one's `remark` says why. Nothing of it was written."""

    def add(self, change: Change, goal: Status) -> None:
        if change.status is goal:
            self.done.append(change)
        elif change.remark:
            self.failed.append(change)
        else:
            self.failed.append(change.model_copy(update={"remark": f"It is {change.status}."}))


def list_changes(
    scope: Scope, status: Iterable[Status] = (), *, run: str | None = None, limit: int | None = None
) -> list[Change]:
    """The changes, in order of proposal. With a limit, the newest that many."""
    with open_store(scope) as db:
        return log.listed(db, tuple(status), run=run, limit=limit)


def inbox(scope: Scope) -> list[Change]:
    """What waits for review, riskiest first."""
    return riskiest_first(list_changes(scope, [Status.PROPOSED]))


def riskiest_first(listed: Iterable[Change]) -> list[Change]:
    return sorted(listed, key=lambda change: (list(Kind).index(change.kind), change.number))


def find(scope: Scope, ids: Iterable[str]) -> list[Change]:
    """The changes with these ids. The start of an id is enough."""
    with open_store(scope) as db:
        return list({change.id: change for change in (log.get(db, id_) for id_ in ids)}.values())


def owners(scopes: Sequence[Scope], ids: Sequence[str]) -> list[tuple[Scope, list[str]]]:
    """Sort ids by the scope that has them. Each must belong to exactly one."""
    if len(scopes) == 1:
        return [(scopes[0], list(ids))]
    owned = []
    for scope in scopes:
        with open_store(scope) as db:
            owned.append((scope, [id_ for id_ in ids if log.matching(db, id_)]))
    for id_ in ids:
        if (count := sum(id_ in own for _, own in owned)) != 1:
            raise UsageError(
                f"{count} scopes have a change {id_!r}. Give its whole id, or --scope."
            )
    return [(scope, own) for scope, own in owned if own]


def visited(scopes: Sequence[Scope], run: str) -> list[Scope]:
    """The scopes in which the run did any work. One nightly flow has one id in all of them."""
    found = []
    for scope in scopes:
        with open_store(scope) as db:
            if log.listed(db, run=run, limit=1) or runs.find(db, run):
                found.append(scope)
    if not found and not any(quiet.was_quiet(scope, run) for scope in scopes):
        raise UsageError(f"There is no run {run!r}. `dream show ID` names the run of a change.")
    return found


def apply(scope: Scope, ids: Iterable[str], progress: Progress = no_progress) -> Outcome:
    """Apply changes, also ones that were rejected or undone. To apply a flag accepts its doubt."""
    from consolidation.stages.decisions import deciding

    chosen, outcome = find(scope, ids), Outcome()
    # Each group amends the ones after it, which are then read again.
    for kinds in (set(Kind) - {Kind.INJECT, Kind.PAGE}, {Kind.INJECT}, {Kind.PAGE}):
        if not (group := [change for change in chosen if change.kind in kinds]):
            continue
        with deciding(scope) as decisions:
            for asked, change in zip(group, find(scope, (c.id for c in group)), strict=True):
                progress("Applying changes", len(outcome.done) + len(outcome.failed), len(chosen))
                if change.status not in (Status.APPLIED, Status.SUPERSEDED):
                    change = decisions.apply(change)
                elif change.derived and (asked.status, change.status) == _OVERTAKEN:
                    continue  # The changes before it have left it nothing to do.
                outcome.add(change, Status.APPLIED)
    return outcome


def apply_all(scope: Scope, progress: Progress = no_progress) -> Outcome:
    """Apply everything that is pending, which leaves the inbox empty."""
    writer.recover(scope)
    return apply(scope, [c.id for c in list_changes(scope, [Status.PROPOSED])], progress)


def reject(scope: Scope, ids: Iterable[str]) -> Outcome:
    """Decline changes. They are not proposed again until evidence of a new kind arrives."""
    outcome = Outcome()
    with open_store(scope) as db:
        writer.recover(scope)
        for change in find(scope, ids):
            if change.status in (Status.PROPOSED, Status.CONFLICT):
                now = datetime.now(UTC)
                change = log.update(db, change, status=Status.REJECTED, remark="", decided_at=now)
            elif change.status is Status.APPLIED:
                change = change.model_copy(update={"remark": "It is applied. Undo it instead."})
            outcome.add(change, Status.REJECTED)
    return outcome


def undo(scope: Scope, ids: Iterable[str]) -> Outcome:
    """Take changes back, newest first, each with its own pages and lines."""
    from consolidation.stages.decisions import deciding

    outcome = Outcome()
    for chosen in _newest_first(find(scope, ids)):
        with deciding(scope) as decisions:
            (change,) = find(scope, [chosen.id])
            is_applied = change.status is Status.APPLIED
            outcome.add(decisions.undo(change) if is_applied else change, Status.UNDONE)
    return outcome


def undo_run(scope: Scope, run: str, progress: Progress = no_progress) -> Outcome:
    """Take back all that a run applied, or that was applied from its proposals, or else nothing."""
    outcome = Outcome()
    with open_store(scope) as db:
        writer.recover(scope)
        applied = log.listed(db, [Status.APPLIED], run=run)
        applied = _newest_first(change for change in applied if change.applied_run == run)
        if obstacle := _obstacle(scope, db, applied):
            return Outcome(failed=[obstacle])
        for done, change in enumerate(applied):
            progress("Undoing changes", done, len(applied))
            outcome.add(writer.undo(scope, change), Status.UNDONE)
        for change in log.pending(db, [Kind.PAGE, Kind.INJECT]) if applied else ():
            proposals.amend(scope, change, ())  # It was made for notes that are no more.
    return outcome


def _newest_first(changes: Iterable[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: -(change.applied_order or 0))


def _obstacle(scope: Scope, db: Database, applied: Sequence[Change]) -> Change | None:
    """The first of the changes that could not be undone, with a remark that says what to do."""
    preview, ids = Preview(layout_of(scope)), {change.id for change in applied}
    written = {edit.path for change in applied for edit in change.inverse}
    later = [c for c in log.applied_after(db, applied[-1]) if c.id not in ids] if applied else []
    for change in applied:
        paths = set(paths_of(change.inverse))
        try:
            if change.forgotten:
                raise ConflictError("Its text was forgotten, which is final.")
            preview = preview.edited(change.inverse, rehome=not change.derived)
        except ConflictError as conflict:
            other = next((c for c in later if paths.intersection(paths_of(c.inverse))), None)
            advice = f" Undo change {other.id} first, which came later." if other else ""
            return change.model_copy(update={"remark": f"{conflict}{advice} Nothing was undone."})
    # A later change must not be left with a link to a file that goes, or a page without its note.
    gone = {write.path for write in preview.writes.values() if write.after is None}
    for change in later:
        linked = {link.target for e in change.edits for link in links(e.new or "", e.path)}
        if change.kind is not Kind.ADD and linked & (written if change.kind is Kind.PAGE else gone):
            remark = f"Change {change.id} came later and builds on it. Undo that one first."
            return applied[0].model_copy(update={"remark": f"{remark} Nothing was undone."})
    return None
