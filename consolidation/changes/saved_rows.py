"""Keep each row that a change deleted, with all its columns, so that undo can put it back."""

import json
from collections.abc import Mapping
from pathlib import Path

from consolidation.changes import log
from consolidation.memory.table import mirror
from consolidation.memory.table.rows import Cell, decoded, encoded
from consolidation.scope import Scope
from consolidation.store.database import open_store
from consolidation.text.hashing import digest
from consolidation.transcripts import traces
from consolidation.transcripts.erasure import TextFilter

_FOLDER = "saved-rows"


def save(scope: Scope, change: str, path: str, row: Mapping[str, Cell]) -> None:
    _write(scope, _file(scope, change, path), row)


def find(scope: Scope, change: str, path: str) -> dict[str, Cell] | None:
    file = _file(scope, change, path)
    return _read(file) if file.exists() else None


def drop(scope: Scope, change: str, path: str) -> None:
    _file(scope, change, path).unlink(missing_ok=True)


def erase(scope: Scope, texts: TextFilter) -> None:
    """Delete the rows that no change can bring back any more, and cut the texts from the rest."""
    with open_store(scope) as db, mirror.lock(scope):
        (scope.state / mirror.TEMPORARY).unlink(missing_ok=True)  # A crash may have left it.
        undoable = {change.id for change in log.listed(db) if not change.forgotten}
        for file in sorted((scope.state / _FOLDER).glob("*.json")):
            if file.stem.rpartition("-")[0] in undoable:
                _write(scope, file, {name: _cut(v, texts) for name, v in _read(file).items()})
            else:
                file.unlink()


def _cut(value: Cell, texts: TextFilter) -> Cell:
    """Return the value without the texts, or None if they cannot be cut out."""
    if isinstance(value, str) and texts.spans(value):
        value = texts(value)
    if isinstance(value, bytes):
        return None if traces.in_bytes(value, texts) else value
    # A number, or JSON with escapes, can hold a text that cannot be cut out of it.
    return None if traces.in_bytes(str(value).encode(), texts) else value


def _read(file: Path) -> dict[str, Cell]:
    return {name: decoded(value) for name, value in json.loads(file.read_bytes()).items()}


def _write(scope: Scope, file: Path, row: Mapping[str, Cell]) -> None:
    cells = {name: encoded(value) for name, value in row.items()}
    mirror.write_file(scope, file, json.dumps(cells).encode())


def _file(scope: Scope, change: str, path: str) -> Path:
    return scope.state / _FOLDER / f"{change}-{digest(path)}.json"
