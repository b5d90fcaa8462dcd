"""List, apply, reject and undo changes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from consolidation.api import quiet
from consolidation.changes import log, writer
from consolidation.changes.model import LIST_SLOT, PAGE_SLOT, REFRESH, Change, Kind, Status
from consolidation.errors import UsageError
from consolidation.scope import Scope
from consolidation.store import runs
from consolidation.store.database import open_store
from consolidation.tally import Progress, no_progress


@dataclass
class Outcome:
    """What came of a decision."""

    done: list[Change] = field(default_factory=list)
    failed: list[Change] = field(default_factory=list)
    """Each one's `remark` says why. Nothing of it was written."""
    refreshed: list[Change] = field(default_factory=list)
    """Pages and the list, brought up to date as a result."""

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
    writer.recover(scope)
    chosen, outcome = find(scope, ids), Outcome()
    notes = [change for change in chosen if not change.derived]
    pages = [change for change in chosen if change.slot.startswith(PAGE_SLOT)]
    lists = [change for change in chosen if change.slot.startswith(LIST_SLOT)]
    for layer in (notes, pages, lists):
        # A refresh in this very call may have replaced a chosen page by its newer rendering.
        current = _successors(scope, layer) if outcome.done else layer
        reached = []  # Also what is applied already, whose refresh a crash may have cut off.
        for change in current:
            progress("Applying changes", len(outcome.done) + len(outcome.failed), len(chosen))
            if change.status not in (Status.APPLIED, Status.SUPERSEDED):
                change = writer.apply(scope, change)
            reached.append(change)
            outcome.add(change, Status.APPLIED)
        if layer is notes or (layer is pages and not outcome.failed):
            outcome.refreshed += _refresh(scope, reached, Status.APPLIED)
    return outcome


def apply_all(scope: Scope, progress: Progress = no_progress) -> Outcome:
    """Apply everything that is pending, with the pages and the list that follow from it."""
    writer.recover(scope)
    outcome = apply(
        scope, [change.id for change in list_changes(scope, [Status.PROPOSED])], progress
    )
    if not outcome.done:  # An interrupted call may have left only the pages to do.
        applied = sorted(list_changes(scope, [Status.APPLIED]), key=lambda c: c.applied_order or 0)
        outcome.refreshed += _refresh(scope, applied, Status.APPLIED)
    for _ in (PAGE_SLOT, LIST_SLOT):
        waiting = list_changes(scope, [Status.PROPOSED])
        following = [c.id for c in waiting if c.derived or c.kind is Kind.REPAIR]
        if following:
            more = apply(scope, following, progress)
            outcome.refreshed += more.done + more.refreshed
            outcome.failed += more.failed
    return outcome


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
    """Take changes back, newest first."""
    writer.recover(scope)
    chosen, outcome = find(scope, ids), Outcome()
    for change in sorted(chosen, key=lambda change: -(change.applied_order or 0)):
        if change.status is Status.APPLIED:
            for follower in _later_refreshes(scope, change):
                writer.undo(scope, follower)
            change = writer.undo(scope, change)
        outcome.add(change, Status.UNDONE)
    causes = [change for change in outcome.done if not change.slot.startswith(LIST_SLOT)]
    # Other pages follow a note, or a page that has gone with the change that created it.
    pages = any(not c.derived or any(edit.old is None for edit in c.edits) for c in causes)
    outcome.refreshed = _refresh(scope, causes, Status.UNDONE, pages=pages)
    return outcome


def undo_run(scope: Scope, run: str, progress: Progress = no_progress) -> Outcome:
    """Take back all that a run applied, or that was applied from its proposals. Renders nothing."""
    with open_store(scope) as db:
        writer.recover(scope)
        applied = [c for c in log.listed(db, [Status.APPLIED], run=run) if c.applied_run == run]
    outcome = Outcome()
    for done, change in enumerate(sorted(applied, key=lambda c: -(c.applied_order or 0))):
        progress("Undoing changes", done, len(applied))
        outcome.add(writer.undo(scope, change), Status.UNDONE)
    return outcome


def _successors(scope: Scope, chosen: Sequence[Change]) -> list[Change]:
    if not chosen:
        return []
    waiting = {change.slot: change for change in list_changes(scope, [Status.PROPOSED])}
    still = [waiting.get(c.slot) if c.status is Status.PROPOSED else c for c in chosen]
    return [change for change in still if change]


def _later_refreshes(scope: Scope, change: Change) -> list[Change]:
    """Our own updates of a page must not stand in the way of undoing the page."""
    if not change.derived:
        return []
    with open_store(scope) as db:
        later = log.applied_after(db, change)
    return [c for c in later if c.slot == change.slot and c.engine == REFRESH]


def _refresh(
    scope: Scope, written: Sequence[Change], goal: Status, *, pages: bool = True
) -> list[Change]:
    causes = [change for change in written if change.status is goal]
    if not causes:
        return []
    from consolidation.stages.refresh import refresh

    return refresh(scope, causes[-1].applied_run or causes[-1].run, pages=pages)
