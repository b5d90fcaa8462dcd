"""Write a change to the rows of a table, in one transaction, before its files are put in place.

What the transaction will do is saved before it commits. After a crash the rows tell whether it
did, and the writer's second attempt finds nothing left to do in the table.

A deleted row is saved with all its columns in the scope's state, so that undo can put it back.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from difflib import SequenceMatcher
from pathlib import Path

from consolidation.changes import log
from consolidation.changes.model import Change, Status
from consolidation.changes.plan import Write
from consolidation.errors import ConflictError
from consolidation.memory.hosts.layout import layout_of
from consolidation.memory.table import mirror
from consolidation.memory.table.mirror import MirrorState, RowLink, is_row, row_date, row_text
from consolidation.memory.table.rows import (
    Cell,
    TableError,
    WholeRows,
    connect,
    decoded,
    encoded,
    read_rows,
)
from consolidation.scope import Scope
from consolidation.store.database import open_store
from consolidation.text.hashing import digest
from consolidation.transcripts import traces
from consolidation.transcripts.erasure import TextFilter

_SAVED_ROWS = "saved-rows"


@dataclass(frozen=True)
class _RowFile:
    """One version of the file that mirrors a row."""

    path: str
    data: bytes

    @property
    def text(self) -> str:
        return row_text(self.data)


_Step = tuple[_RowFile | None, _RowFile | None]
"""One row, before and after."""


def write_rows(scope: Scope, change: Change, writes: Sequence[Write]) -> None:
    """Make the rows say what the staged files do. On a conflict, no row is written."""
    assert scope.rows
    layout, state = layout_of(scope), MirrorState.load(scope)
    own = [write for write in writes if is_row(layout, write.path)]
    if not (steps := [step for step in _steps(own) if not _is_done(state, *step)]):
        return
    planned: dict[str, RowLink | None] = {old.path: None for old, _ in steps if old}
    try:
        with connect(scope.rows, writing=True) as db:
            rows = WholeRows(db, scope.rows)
            for old, new in steps:
                id_ = _write_row(scope, change, rows, state, old, new)
                edited = state.rows[old.path].edited if old else None
                if new:
                    planned[new.path] = RowLink(id=id_, text=digest(new.text), edited=edited)
            state.committing = planned
            state.save(scope)
            db.commit()
        state.committed()
    except TableError as error:
        if state.committing:  # The commit may have been done, and only its answer lost.
            state.settle({row.id: row.text for row in read_rows(scope.rows)})
            state.save(scope)
        if not all(_is_done(state, *step) for step in steps):
            raise ConflictError(str(error)) from None
    state.save(scope)
    for old, new in steps:
        if new and not old:
            _saved_file(scope, change.id, new.path).unlink(missing_ok=True)


def erase_saved_rows(scope: Scope, texts: TextFilter) -> None:
    """Delete the saved rows that no change can bring back, and cut the texts from the rest."""
    with open_store(scope) as db, mirror.lock(scope):
        (scope.state / mirror.TEMPORARY).unlink(missing_ok=True)  # A crash may have left it.
        undoable = {change.id for change in log.listed(db) if not change.forgotten}
        for file in sorted((scope.state / _SAVED_ROWS).glob("*.json")):
            if file.stem.rpartition("-")[0] in undoable:
                _save(scope, file, {name: _cut(v, texts) for name, v in _read_saved(file).items()})
            else:
                file.unlink()


def _steps(writes: Sequence[Write]) -> Iterator[_Step]:
    """Pair each row's old and new file.

    A change that deletes one file and creates another renames it, and the row stays.
    """
    before = {w.path: _RowFile(w.path, w.before) for w in writes if w.before is not None}
    after = {w.path: _RowFile(w.path, w.after) for w in writes if w.after is not None}
    gone = [old for old in before.values() if old.path not in after]
    for new in after.values():
        old = before.get(new.path)
        if not old and gone:
            ratios = [SequenceMatcher(None, one.data, new.data).ratio() for one in gone]
            old = gone.pop(ratios.index(max(ratios)))
        yield old, new
    yield from ((old, None) for old in gone)


def _is_done(state: MirrorState, old: _RowFile | None, new: _RowFile | None) -> bool:
    """Whether the table already has this step, from an attempt that was interrupted."""
    if new:
        return new.path in state.rows and state.rows[new.path].text == digest(new.text)
    return not old or old.path not in state.rows


def _write_row(
    scope: Scope,
    change: Change,
    rows: WholeRows,
    state: MirrorState,
    old: _RowFile | None,
    new: _RowFile | None,
) -> str:
    """Insert, update or delete one row, and return its id."""
    if not old:
        assert new
        if (saved := _saved_file(scope, change.id, new.path)).exists():
            return rows.restore(_read_saved(saved) | {rows.names.text: new.text})
        return rows.add(new.text, row_date(new.data) or datetime.now(UTC))
    link = state.rows.get(old.path)
    row = rows.locked(link.id) if link else None
    if not link or not row or row[rows.names.text] != old.text or _is_newer(link, change):
        raise ConflictError(f"The application has changed the row of {old.path}, so it stays.")
    if new:
        is_written = new.text == old.text or rows.update(link.id, new.text)
    else:
        _save(scope, _saved_file(scope, change.id, old.path), row)
        is_written = rows.delete(link.id)
    if not is_written:
        raise ConflictError(
            f"{rows.owned.label} did not let the row of {old.path} be written. "
            "Check its triggers and policies."
        )
    return link.id


def _is_newer(link: RowLink, change: Change) -> bool:
    """Whether the application wrote the row after it was judged. An undo judges nothing."""
    is_undo = change.status is Status.APPLIED
    return not is_undo and link.edited is not None and link.edited > change.proposed_at


def _cut(value: Cell, texts: TextFilter) -> Cell:
    """Return the value without the texts, or None if they cannot be cut out."""
    if isinstance(value, str) and texts.spans(value):
        value = texts(value)
    if isinstance(value, bytes):
        return None if traces.in_bytes(value, texts) else value
    # A number, or JSON with escapes, can hold a text that cannot be cut out of it.
    return None if traces.in_bytes(str(value).encode(), texts) else value


def _read_saved(file: Path) -> dict[str, Cell]:
    return {name: decoded(value) for name, value in json.loads(file.read_bytes()).items()}


def _save(scope: Scope, file: Path, row: Mapping[str, Cell]) -> None:
    cells = {name: encoded(value) for name, value in row.items()}
    mirror.write_file(scope, file, json.dumps(cells).encode())


def _saved_file(scope: Scope, change: str, path: str) -> Path:
    return scope.state / _SAVED_ROWS / f"{change}-{digest(path)}.json"
