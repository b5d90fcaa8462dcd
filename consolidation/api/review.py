"""List, apply, reject and undo changes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from consolidation.api import quiet
from consolidation.changes import log, proposals, writer
from consolidation.changes.edits import paths_of
from consolidation.changes.model import Change, Kind, Status
from consolidation.changes.plan import Preview
from consolidation.errors import ConflictError, UsageError
from consolidation.memory.hosts.layout import layout_of
from consolidation.scope import Scope
from consolidation.store import runs
from consolidation.store.database import Database, open_store
from consolidation.tally import Progress, no_progress
from consolidation.text.markdown import links


@dataclass
class ReviewOutcome:
    """The changes for which a decision was carried out, and those for which it was not."""

    done: list[Change] = field(default_factory=list)
    failed: list[Change] = field(default_factory=list)
    """Each one's `remark` says why. Nothing of it was written."""

    def add(self, change: Change, goal: Status) -> None:
        if change.status is goal:
            self.done.append(change)
        else:
            self.failed.append(with_remark(change, change.remark or f"It is {change.status}."))


def with_remark(change: Change, remark: str) -> Change:
    """Return a copy that tells the caller why nothing was done. The log is not changed."""
    return change.model_copy(update={"remark": remark})


def list_changes(
    scope: Scope, status: Iterable[Status] = (), *, run: str | None = None, limit: int | None = None
) -> list[Change]:
    """Return the changes in order of proposal. With a limit, only the newest are returned."""
    with open_store(scope) as db:
        return log.listed(db, tuple(status), run=run, limit=limit)


def inbox(scope: Scope) -> list[Change]:
    """Return the changes that wait for review, riskiest first."""
    return riskiest_first(list_changes(scope, [Status.PROPOSED]))


def riskiest_first(changes: Iterable[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: (list(Kind).index(change.kind), change.number))


def find(scope: Scope, ids: Iterable[str]) -> list[Change]:
    """Return the changes with these ids. The start of an id is enough."""
    with open_store(scope) as db:
        return list({change.id: change for change in (log.get(db, id_) for id_ in ids)}.values())


def ids_by_scope(scopes: Sequence[Scope], ids: Sequence[str]) -> list[tuple[Scope, list[str]]]:
    """Group ids by the scope that has them. Each must belong to exactly one."""
    if len(scopes) == 1:
        return [(scopes[0], list(ids))]
    groups = []
    for scope in scopes:
        with open_store(scope) as db:
            groups.append((scope, [id_ for id_ in ids if log.matching(db, id_)]))
    for id_ in ids:
        if (n := sum(id_ in own for _, own in groups)) != 1:
            raise UsageError(f"{n} scopes have a change {id_!r}. Give its whole id, or --scope.")
    return [(scope, own) for scope, own in groups if own]


def scopes_of_run(scopes: Sequence[Scope], run: str) -> list[Scope]:
    """Return the scopes in which a run did any work. An unknown run is an error."""
    found = []
    for scope in scopes:
        with open_store(scope) as db:
            if log.listed(db, run=run, limit=1) or runs.find(db, run):
                found.append(scope)
    if not found and not any(quiet.was_quiet(scope, run) for scope in scopes):
        raise UsageError(f"There is no run {run!r}. `dream show ID` names the run of a change.")
    return found


def apply(scope: Scope, ids: Iterable[str], progress: Progress = no_progress) -> ReviewOutcome:
    """Apply changes, even ones that were rejected or undone. Applying a flag accepts its doubt."""
    from consolidation.stages.decisions import deciding  # Listing changes need not wait for it.

    chosen, outcome = find(scope, ids), ReviewOutcome()
    # Applying one group updates the pending changes of the later ones, so each is read again.
    for kinds in (set(Kind) - {Kind.INJECT, Kind.PAGE}, {Kind.INJECT}, {Kind.PAGE}):
        if not (group := [change for change in chosen if change.kind in kinds]):
            continue
        with deciding(scope) as decisions:
            for asked, change in zip(group, find(scope, (c.id for c in group)), strict=True):
                progress("Applying changes", len(outcome.done) + len(outcome.failed), len(chosen))
                was_pending = asked.status is Status.PROPOSED
                if change.status not in (Status.APPLIED, Status.SUPERSEDED):
                    change = decisions.apply(change)
                elif change.derived and was_pending and change.status is Status.SUPERSEDED:
                    continue  # The changes before it have left it nothing to do.
                outcome.add(change, Status.APPLIED)
    return outcome


def apply_all(scope: Scope, progress: Progress = no_progress) -> ReviewOutcome:
    """Apply every pending change, which leaves the inbox empty."""
    writer.recover(scope)
    return apply(scope, [c.id for c in list_changes(scope, [Status.PROPOSED])], progress)


def apply_through(scope: Scope, kind: Kind | None, through: int) -> ReviewOutcome:
    """Apply the pending changes up to the number `through`, the newest that the reviewer saw."""
    seen = (c for c in list_changes(scope, [Status.PROPOSED]) if c.number <= through)
    return apply(scope, [change.id for change in seen if kind in (None, change.kind)])


def reject(scope: Scope, ids: Iterable[str]) -> ReviewOutcome:
    """Reject changes. They are not proposed again until evidence of a new kind arrives."""
    outcome = ReviewOutcome()
    with open_store(scope) as db:
        writer.recover(scope)
        for change in find(scope, ids):
            if change.status in (Status.PROPOSED, Status.CONFLICT):
                now = datetime.now(UTC)
                change = log.update(db, change, status=Status.REJECTED, remark="", decided_at=now)
            elif change.status is Status.APPLIED:
                change = with_remark(change, "It is applied. Undo it instead.")
            outcome.add(change, Status.REJECTED)
    return outcome


def reopen(scope: Scope, ids: Iterable[str]) -> ReviewOutcome:
    """Put rejected or undone changes back into the inbox, unless a newer one has their place."""
    outcome = ReviewOutcome()
    with open_store(scope) as db:
        pending = log.pending(db)
        for change in find(scope, ids):
            newer = [c for c in pending if c.slot == change.slot or c.claims & change.claims]
            if change.status in (Status.REJECTED, Status.UNDONE) and not change.forgotten:
                if newer:
                    change = with_remark(change, f"Replaced by {newer[0].id}.")
                else:
                    change = log.update(db, change, status=Status.PROPOSED, decided_at=None)
                    pending.append(change)
            outcome.add(change, Status.PROPOSED)
    return outcome


def undo(scope: Scope, ids: Iterable[str]) -> ReviewOutcome:
    """Undo changes, newest first, each with what it did to the wiki and the injected list."""
    from consolidation.stages.decisions import deciding

    outcome = ReviewOutcome()
    for chosen in _newest_first(find(scope, ids)):
        with deciding(scope) as decisions:
            (change,) = find(scope, [chosen.id])
            is_applied = change.status is Status.APPLIED
            outcome.add(decisions.undo(change) if is_applied else change, Status.UNDONE)
    return outcome


def undo_run(scope: Scope, run: str, progress: Progress = no_progress) -> ReviewOutcome:
    """Undo every applied change of a run. If one cannot be undone, none is."""
    outcome = ReviewOutcome()
    with open_store(scope) as db:
        writer.recover(scope)
        applied = log.listed(db, [Status.APPLIED], run=run)
        applied = _newest_first(change for change in applied if change.applied_run == run)
        if not applied:
            return outcome
        if blocked := _first_blocked(scope, db, applied):
            return ReviewOutcome(failed=[blocked])
        for done, change in enumerate(applied):
            progress("Undoing changes", done, len(applied))
            outcome.add(writer.undo(scope, change), Status.UNDONE)
        for change in log.pending(db, [Kind.PAGE, Kind.INJECT]):
            proposals.amend(scope, change, ())  # It was rendered from the notes before the undo.
    return outcome


def _newest_first(changes: Iterable[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: -(change.applied_order or 0))


def _first_blocked(scope: Scope, db: Database, applied: Sequence[Change]) -> Change | None:
    """Return the first change that could not be undone, with a remark that says what to do."""
    preview, ids = Preview(layout_of(scope)), {change.id for change in applied}
    written = {edit.path for change in applied for edit in change.inverse}
    later = [change for change in log.applied_after(db, applied[-1]) if change.id not in ids]
    for change in applied:
        paths = set(paths_of(change.inverse))
        try:
            if change.forgotten:
                raise ConflictError("Its text was forgotten, which is final.")
            preview = preview.edited(change.inverse, follow_moves=not change.derived)
        except ConflictError as conflict:
            other = next((c for c in later if paths.intersection(paths_of(c.inverse))), None)
            advice = f" Undo change {other.id} first, which came later." if other else ""
            return with_remark(change, f"{conflict}{advice} Nothing was undone.")
    # A later change must not be left with a link to a file that goes, or a page without its note.
    gone = {write.path for write in preview.writes.values() if write.after is None}
    for change in later:
        linked = {link.target for e in change.edits for link in links(e.new or "", e.path)}
        if change.kind is not Kind.ADD and linked & (written if change.kind is Kind.PAGE else gone):
            remark = f"Change {change.id} came later and builds on it. Undo that one first."
            return with_remark(applied[0], f"{remark} Nothing was undone.")
    return None
