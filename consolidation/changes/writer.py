"""The one writer of memory folders (rule 6): apply, undo, and finish what was interrupted.

A change may touch several files. Its journal entry is stored first, then every new version is
staged beside its file, and only then are they renamed into place. After a crash, the journal
and the files tell which are still to do, whatever the agent has written in the meantime.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from consolidation.changes import disk, log, tables
from consolidation.changes.anchors import locate
from consolidation.changes.diff import shown_diff
from consolidation.changes.edits import paths_of
from consolidation.changes.model import Change, Edit, Record, Status
from consolidation.changes.permissions import restricted
from consolidation.changes.plan import plan, read, rehomed
from consolidation.changes.recovery import Versions, was_written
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
    versions: dict[str, Versions] = {}  # noqa: RUF012
    """Of the staged files, by path."""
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
    entry = _resumed(layout, db, entry)
    while entry.todo:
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
            entry, attempts = _take_stock(layout, db, entry, ()), 0
    return _close(db, entry)


def _write(scope: Scope, layout: Layout, db: Database, entry: Entry) -> Entry:
    writes = restricted(layout, plan(layout, entry.todo), log.get(db, entry.change).notes)
    changing = [write for write in writes if write.before != write.after]
    try:
        for write in changing:
            disk.stage(write, layout.root)
    except OSError as error:
        for write in changing:
            disk.tidy(write.file, layout.top(write.file))
        if not entry.done and not entry.failure:
            table.clear_journal(db)
        raise _unwritable(write.file, error) from None
    entry = entry.model_copy(
        update={
            "staged": tuple(edit for write in writes for edit in write.inverse),
            "versions": {write.path: Versions.of(write) for write in writes},
            "diff": entry.diff or shown_diff(changing, scope.options.redact),
        }
    )
    table.set_journal(db, entry.model_dump_json())
    tables.write_rows(scope, db, entry.change, changing)
    written = {write.path for write in writes if write.before == write.after}
    for write in changing:
        try:
            if not disk.commit(write):
                break
        except OSError as error:
            raise _unwritable(write.file, error) from None
        written.add(write.path)
    return _take_stock(layout, db, entry, written)


def _unwritable(file: Path, error: OSError) -> DreamError:
    return DreamError(
        f"{error.filename or file} cannot be written: {error.strerror}. "
        "Nothing was lost. Mend that and run the command again."
    )


def _resumed(layout: Layout, db: Database, entry: Entry) -> Entry:
    """Count as done the files that the entry had written, if it was interrupted."""
    written = {
        path: was_written(
            layout,
            [edit for edit in entry.todo if edit.path == path],
            [edit for edit in entry.staged if edit.path == path],
            entry.versions.get(path),
        )
        for path in paths_of(entry.staged)
    }
    unknown = [path for path, answer in written.items() if answer is None]
    # While another staged copy is there, nobody has cleared ours away: we renamed it.
    if unknown and not any(disk.staged_copy(file).exists() for file in _files(layout, entry)):
        # Taking the other files back could delete text that has left this one.
        failure = f"{unknown[0]} was changed after a write to it was interrupted. Check the file."
        return _take_stock(layout, db, entry.model_copy(update={"failure": failure}), written)
    return _take_stock(layout, db, entry, [path for path in written if written[path] is not False])


def _files(layout: Layout, entry: Entry) -> list[Path]:
    files = []
    for path in paths_of(entry.todo):
        with suppress(ConflictError):
            files.append(layout.target(path))
    return files


def _take_stock(layout: Layout, db: Database, entry: Entry, written: Collection[str]) -> Entry:
    """Move the files that were written from `todo` to `done`, and clear what was staged."""
    files = _files(layout, entry)
    entry = entry.model_copy(
        update={
            "todo": tuple(edit for edit in entry.todo if edit.path not in written),
            "done": (*entry.done, *(edit for edit in entry.staged if edit.path in written)),
            "staged": (),
            "versions": {},
        }
    )
    if entry.todo:
        table.set_journal(db, entry.model_dump_json())
    for file in files:
        disk.tidy(file, layout.top(file))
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
