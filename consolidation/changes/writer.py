"""The one writer of memory folders (rule 6): apply, undo, and finish what was interrupted.

A change may touch several files. Its journal entry is stored first, then every new version is
staged beside its file, and only then are they renamed into place. So after a crash the staged
copies tell which files are still to do, whatever the agent has written in the meantime.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from consolidation.changes import disk, log, tables
from consolidation.changes.anchors import locate
from consolidation.changes.diff import shown_diff
from consolidation.changes.edits import paths_of
from consolidation.changes.model import Change, Edit, Record, Status
from consolidation.changes.plan import plan, read, rehomed
from consolidation.errors import ConflictError, DreamError
from consolidation.memory.encoding import decode
from consolidation.memory.layout import Layout, layout_of
from consolidation.scope import Scope
from consolidation.store import changes as table
from consolidation.store.database import Database, open_store, transaction

_ATTEMPTS = 5


class Entry(Record):
    """How far one apply or undo has come."""

    change: str
    goal: Status
    run: str | None
    todo: tuple[Edit, ...]
    staged: tuple[Edit, ...] = ()
    """The inverse of `todo`, once all its files are staged."""
    done: tuple[Edit, ...] = ()
    """The inverse of what is written."""
    diff: str = ""
    failure: str = ""
    """Set when a conflict turned up midway. `todo` then takes the finished part back."""


def apply(
    scope: Scope, change: Change, run: str | None = None, more: Sequence[Edit] = ()
) -> Change:
    """Write a change, with `more` edits of other files that follow from it.

    On a conflict nothing is written, and the change comes back saying so.
    """
    todo = (*change.edits, *more)
    entry = Entry(change=change.id, goal=Status.APPLIED, run=run or change.run, todo=todo)
    return _begin(scope, entry, change.status)


def undo(scope: Scope, change: Change, edits: Sequence[Edit] | None = None) -> Change:
    """Take an applied change back, by its own inverse or else by these edits.

    On a conflict it stays applied, and its remark says why.
    """
    todo = change.inverse if edits is None else tuple(edits)
    entry = Entry(change=change.id, goal=Status.UNDONE, run=change.applied_run, todo=todo)
    return _begin(scope, entry, Status.APPLIED)


def recover(scope: Scope) -> None:
    """Finish the apply or undo that a crash interrupted, if there is one."""
    with open_store(scope) as db, tables.holding(scope):
        if interrupted := table.journal(db):
            _carry_out(scope, db, Entry.model_validate_json(interrupted))


def _begin(scope: Scope, entry: Entry, expected: Status) -> Change:
    with open_store(scope) as db, tables.holding(scope):
        recover(scope)
        change = log.get(db, entry.change)
        if change.status is not expected:  # Someone else decided it while we waited for the lock.
            return change
        if change.forgotten:
            return change.model_copy(update={"remark": "Its text was forgotten, which is final."})
        if entry.goal is Status.UNDONE and (later := _in_the_way(layout_of(scope), db, change)):
            remark = f"Change {later.id} edited the same place afterwards. Undo that one first."
            return log.update(db, change, remark=remark)
        if not change.derived:
            entry = entry.model_copy(update={"todo": rehomed(layout_of(scope), entry.todo)})
        return _carry_out(scope, db, entry)


def _carry_out(scope: Scope, db: Database, entry: Entry) -> Change:
    layout, attempts = layout_of(scope), 0
    while True:
        entry = _take_stock(layout, db, entry)
        if not entry.todo:
            return _close(db, entry)
        attempts += 1
        try:
            if attempts > _ATTEMPTS:
                raise ConflictError(f"{entry.todo[0].path} is being written by someone else.")
            entry = _write(scope, layout, db, entry)
        except ConflictError as conflict:
            # If even taking it back conflicts, the files stay as the other writer left them.
            back = () if entry.failure else entry.done
            failure = entry.failure or str(conflict)
            entry = entry.model_copy(update={"todo": back, "done": (), "failure": failure})
            attempts = 0


def _write(scope: Scope, layout: Layout, db: Database, entry: Entry) -> Entry:
    writes = plan(layout, entry.todo)
    changing = [write for write in writes if write.before != write.after]
    try:
        for write in changing:
            disk.stage(write, layout.root)
    except OSError as error:
        for write in changing:
            disk.tidy(write.file, layout.root)
        if not entry.done and not entry.failure:
            table.clear_journal(db)
        raise DreamError(
            f"{error.filename or write.file} cannot be written: {error.strerror}. "
            "Nothing was lost. Mend that and run the command again."
        ) from None
    entry = entry.model_copy(
        update={
            "staged": tuple(edit for write in writes for edit in write.inverse),
            "diff": entry.diff or shown_diff(changing, scope.options.redact),
        }
    )
    table.set_journal(db, entry.model_dump_json())
    tables.write_rows(scope, db, entry.change, changing)
    for write in changing:
        if not disk.commit(write):
            break
    return entry


def _take_stock(layout: Layout, db: Database, entry: Entry) -> Entry:
    """Move the files that were written from `todo` to `done`, and clear what was staged."""
    files, written = {}, set()
    for edit in entry.todo:
        with suppress(ConflictError):
            file = files[edit.path] = layout.target(edit.path)
            waiting = file if edit.new is None else disk.staged_copy(file)
            if entry.staged and not waiting.exists():
                written.add(edit.path)
    entry = entry.model_copy(
        update={
            "todo": tuple(edit for edit in entry.todo if edit.path not in written),
            "done": (*entry.done, *(edit for edit in entry.staged if edit.path in written)),
            "staged": (),
        }
    )
    if entry.todo:
        table.set_journal(db, entry.model_dump_json())
    for file in files.values():
        disk.tidy(file, layout.root)
    return entry


def _close(db: Database, entry: Entry) -> Change:
    with transaction(db):
        table.clear_journal(db)
        change = log.get(db, entry.change)
        if entry.failure and entry.goal is Status.UNDONE:
            return log.update(db, change, remark=entry.failure)
        if entry.failure:
            return log.withdraw(db, change, Status.CONFLICT, entry.failure)
        change = log.update(db, change, status=entry.goal, remark="", decided_at=datetime.now(UTC))
        if entry.goal is Status.UNDONE:
            return change
        return log.update(
            db,
            change,
            inverse=entry.done,
            diff=entry.diff,
            applied_run=entry.run,
            applied_order=table.next_applied_order(db),
        )


def _in_the_way(layout: Layout, db: Database, change: Change) -> Change | None:
    """A later change at a spot where this undo cannot tell which side its text belongs on."""
    for path in paths_of(change.inverse):
        insertions = [edit for edit in change.inverse if edit.path == path and edit.old == ""]
        if not insertions:
            continue
        with suppress(ConflictError):
            text = decode(read(layout.target(path)) or b"").text
            gaps = [spot.start for edit in insertions if (spot := locate(text, edit)).loose]
            for later in log.applied_after(db, change) if gaps else ():
                if _touches(text, [edit for edit in later.inverse if edit.path == path], gaps):
                    return later
    return None


def _touches(text: str, edits: Sequence[Edit], gaps: Sequence[int]) -> bool:
    for edit in edits:
        with suppress(ConflictError):
            spot = locate(text, edit)
            if any(spot.start <= gap <= spot.end for gap in gaps):
                return True
    return False
