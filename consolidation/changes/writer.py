"""Apply and undo changes, and finish what a crash interrupted (rule 6).

A change may touch several files. Its journal entry is stored first, then every new version is
staged beside its file, and only then are they renamed into place. After a crash, the journal
and the files tell which are still to do, whatever the agent has written in the meantime.
"""

import os
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from consolidation.changes import disk, log
from consolidation.changes.anchors import locate
from consolidation.changes.diff import shown_diff
from consolidation.changes.edits import by_path, paths_of
from consolidation.changes.model import Change, Edit, Status, StoredModel
from consolidation.changes.permissions import restricted
from consolidation.changes.plan import Write, follow_moved_lines, plan, read
from consolidation.errors import ConflictError, DreamError
from consolidation.memory.hosts.layout import Layout, layout_of
from consolidation.memory.notes import checksum, file_text
from consolidation.scope import Scope
from consolidation.store import changes as table
from consolidation.store.database import Database, open_store, transaction

_ATTEMPTS = 5
"""How often a write is planned anew because someone else wrote the file first."""


class _Checksums(StoredModel):
    """The checksums that a file has in the course of a write. An empty one means no file."""

    before: str
    after: str
    uncut: str
    """The checksum after it was overwritten in place, and before it is cut to `size`."""
    size: int

    @classmethod
    def of(cls, write: Write) -> Self:
        data, before, after = write.after or b"", _checksum(write.before), _checksum(write.after)
        uncut = checksum(data + (write.before or b"")[len(data) :])
        return cls(before=before, after=after, uncut=uncut, size=len(data))


class _JournalEntry(BaseModel, hide_input_in_errors=True, defer_build=True):
    """How far one apply or undo has come. It is stored as JSON, so keep its fields."""

    change: str
    goal: Status
    run: str | None
    todo: tuple[Edit, ...]
    """The edits that are still to be written."""
    staged: tuple[Edit, ...] = ()
    """The inverse of `todo`, once all its files are staged."""
    versions: dict[str, _Checksums] = {}
    """The checksums of the staged files, by path."""
    done: tuple[Edit, ...] = ()
    """The inverse of what is written."""
    diff: str = ""
    failure: str = ""
    """The conflict that turned up midway, if any. `todo` then takes the finished part back."""


def apply(
    scope: Scope, change: Change, run: str | None = None, more: Sequence[Edit] = ()
) -> Change:
    """Write a change, with `more` edits of other files that follow from it.

    On a conflict nothing is written, and the change comes back saying so.
    """
    todo = (*change.edits, *more)
    entry = _JournalEntry(change=change.id, goal=Status.APPLIED, run=run or change.run, todo=todo)
    return _begin(scope, entry, change.status)


def undo(scope: Scope, change: Change, edits: Sequence[Edit] | None = None) -> Change:
    """Take an applied change back, by its own inverse or else by these edits.

    On a conflict it stays applied, and its remark says why.
    """
    todo = change.inverse if edits is None else tuple(edits)
    entry = _JournalEntry(change=change.id, goal=Status.UNDONE, run=change.applied_run, todo=todo)
    return _begin(scope, entry, Status.APPLIED)


def recover(scope: Scope) -> None:
    """Finish the apply or undo that a crash interrupted, if there is one."""
    with open_store(scope) as db, _locked_mirror(scope):
        if interrupted := table.journal(db):
            entry = _JournalEntry.model_validate_json(interrupted)
            _Operation(scope, layout_of(scope), db, entry).run()


def _begin(scope: Scope, entry: _JournalEntry, expected: Status) -> Change:
    with open_store(scope) as db, _locked_mirror(scope):
        recover(scope)
        change, layout = log.get(db, entry.change), layout_of(scope)
        if change.status is not expected:  # Someone else decided it while we waited for the lock.
            return change
        if change.forgotten:
            return change.model_copy(update={"remark": "Its text was forgotten, which is final."})
        if entry.goal is Status.UNDONE and (later := _blocking_change(layout, db, change)):
            remark = f"Change {later.id} edited the same place afterwards. Undo that one first."
            return log.update(db, change, remark=remark)
        if not change.derived:
            entry.todo = follow_moved_lines(layout, entry.todo)
        return _Operation(scope, layout, db, entry).run()


class _Operation:
    """One apply or undo, carried on from wherever its journal entry has come to."""

    def __init__(self, scope: Scope, layout: Layout, db: Database, entry: _JournalEntry) -> None:
        self.scope, self.layout, self.db, self.entry = scope, layout, db, entry

    def run(self) -> Change:
        """Write all files, or take back the written ones on a conflict, and log the outcome."""
        entry, attempts = self.entry, 0
        self._resume()
        while entry.todo:
            attempts += 1
            try:
                if attempts > _ATTEMPTS:
                    raise ConflictError(f"{entry.todo[0].path} is being written by someone else.")
                self._write()
            except ConflictError as conflict:
                self._tidy(self._files())
                # If even taking it back conflicts, the files stay as the other writer left them.
                entry.todo = () if entry.failure else entry.done
                entry.done, entry.failure, attempts = (), entry.failure or str(conflict), 0
                self._record_progress(())
        return self._finish()

    def _resume(self) -> None:
        """Count as done the files that were written before an interruption, if there was one."""
        entry, todo = self.entry, by_path(self.entry.todo)
        written = {
            path: _was_written(self.layout, todo[path], inverse, entry.versions.get(path))
            for path, inverse in by_path(entry.staged).items()
        }
        unknown = [path for path, answer in written.items() if answer is None]
        # While another staged copy is there, nobody has cleared ours away: we renamed it.
        if unknown and not any(disk.copy_path(file).exists() for file in self._files()):
            entry.failure = (
                f"{unknown[0]} was changed after a write to it was interrupted. Check the file."
            )
            # Stop here. Taking the other files back could delete text that has left this one.
            self._record_progress(written)
        else:
            self._record_progress([path for path in written if written[path] is not False])

    def _write(self) -> None:
        """Stage the files that are left, and put them in place until another writer is found."""
        entry, change = self.entry, log.get(self.db, self.entry.change)
        writes = restricted(self.layout, plan(self.layout, entry.todo), change.notes)
        changing = [write for write in writes if write.before != write.after]
        self._stage(changing)
        entry.staged = tuple(edit for write in writes for edit in write.inverse)
        entry.versions = {write.path: _Checksums.of(write) for write in writes}
        entry.diff = entry.diff or shown_diff(changing, self.scope.options.redact)
        table.set_journal(self.db, entry.model_dump_json())
        if self.scope.rows:
            from consolidation.changes import write_back

            write_back.write_rows(self.scope, change, changing)
        written = {write.path for write in writes if write.before == write.after}
        with suppress(ConflictError):  # The next attempt finds it, and takes `written` back.
            for write in changing:
                try:
                    if not disk.put_in_place(write):
                        break
                except OSError as error:
                    raise _unwritable(write.file, error) from None
                written.add(write.path)
        self._record_progress(written)

    def _stage(self, writes: Sequence[Write]) -> None:
        """Stage every file or none. An operation that has written nothing yet is given up."""
        for write in writes:
            try:
                disk.write_copy(write, self.layout.root)
            except OSError as error:
                self._tidy([each.file for each in writes])
                if not self.entry.done and not self.entry.failure:
                    table.clear_journal(self.db)
                raise _unwritable(write.file, error) from None

    def _record_progress(self, written: Collection[str]) -> None:
        """Move the written files from `todo` to `done`, and clear what was staged."""
        entry, files = self.entry, self._files()
        entry.todo = tuple(edit for edit in entry.todo if edit.path not in written)
        entry.done += tuple(edit for edit in entry.staged if edit.path in written)
        entry.staged, entry.versions = (), {}
        if entry.todo:
            table.set_journal(self.db, entry.model_dump_json())
        self._tidy(files)

    def _finish(self) -> Change:
        """Empty the journal and give the change its new status, in one transaction."""
        db, entry = self.db, self.entry
        with transaction(db):
            table.clear_journal(db)
            change = log.get(db, entry.change)
            if entry.failure and entry.goal is Status.UNDONE:
                return log.update(db, change, remark=entry.failure)
            if entry.failure:
                return log.withdraw(db, change, Status.CONFLICT, entry.failure)
            fields = {"status": entry.goal, "remark": "", "decided_at": datetime.now(UTC)}
            if entry.goal is Status.APPLIED:
                fields |= {"inverse": entry.done, "diff": entry.diff, "applied_run": entry.run}
                fields["applied_order"] = table.next_applied_order(db)
            return log.update(db, change, **fields)

    def _files(self) -> list[Path]:
        files = []
        for path in paths_of(self.entry.todo):
            with suppress(ConflictError):
                files.append(self.layout.target(path))
        return files

    def _tidy(self, files: Sequence[Path]) -> None:
        for file in files:
            disk.tidy(file, self.layout.top(file))


def _locked_mirror(scope: Scope) -> AbstractContextManager[None]:
    """Lock the mirror of a scope whose notes are in a table. Any other scope needs nothing."""
    if not scope.rows:
        return nullcontext()
    from consolidation.memory.table import mirror  # SQLAlchemy is slow to import.

    return mirror.locked_for_writing(scope)


def _unwritable(file: Path, error: OSError) -> DreamError:
    return DreamError(
        f"{error.filename or file} cannot be written: {error.strerror}. "
        "Nothing was lost. Mend that and run the command again."
    )


def _blocking_change(layout: Layout, db: Database, change: Change) -> Change | None:
    """Return a later change that must be undone first, if there is one.

    That is one at a spot where this undo puts text back, and cannot tell on which side.
    """
    for path, insertions in by_path(edit for edit in change.inverse if edit.old == "").items():
        with suppress(ConflictError):
            text = file_text(read(layout.target(path)) or b"")
            gaps = [found.start for edit in insertions if (found := locate(text, edit)).loose]
            for later in log.applied_after(db, change) if gaps else ():
                if any(_touches(text, edit, gaps) for edit in later.inverse if edit.path == path):
                    return later
    return None


def _touches(text: str, edit: Edit, offsets: Sequence[int]) -> bool:
    try:
        found = locate(text, edit)
    except ConflictError:
        return False
    return any(found.start <= offset <= found.end for offset in offsets)


def _was_written(
    layout: Layout, edits: Sequence[Edit], inverse: Sequence[Edit], versions: _Checksums | None
) -> bool | None:
    """Whether one file has had its edits, or None if a later edit has hidden the answer.

    That its staged copy is gone proves nothing, since `git clean` removes it too. A file that was
    overwritten in place and not yet cut to size is finished here.
    """
    try:
        file = layout.target(edits[0].path)
        data = read(file)
    except ConflictError:
        return False
    if edits[0].new is None:
        return data is None
    found = _checksum(data)
    if versions and found in (versions.after, versions.before):
        return found == versions.after
    if disk.copy_path(file).exists():
        return False
    if versions and found == versions.uncut and disk.is_hard_linked(file):
        os.truncate(file, versions.size)
        return True
    can_apply, can_undo = _fits(layout, edits), _fits(layout, inverse)
    if can_apply and can_undo:  # One text holds the other, so the longer one tells.
        return sum(len(edit.new or "") - len(edit.old or "") for edit in edits) >= 0
    return can_undo if can_apply or can_undo else None


def _fits(layout: Layout, edits: Sequence[Edit]) -> bool:
    try:
        return bool(plan(layout, edits))
    except ConflictError:
        return False


def _checksum(data: bytes | None) -> str:
    return "" if data is None else checksum(data)
