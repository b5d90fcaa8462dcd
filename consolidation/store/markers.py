"""The file beside each store that says whose it is, so that it can be found after a move."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from consolidation.scope import Scope
from consolidation.text.words import digest

FILE_NAME = "dream.duckdb"
MARKER = "scope.json"


@dataclass(frozen=True)
class Marker:
    """The scope as it was when it last opened its store."""

    memory: str
    inode: int
    """Of the memory's folder. A rename keeps it, but a new folder may get a deleted one's."""
    name: str
    config: str
    transcripts: list[str]
    projects: list[str]
    rows: str = ""
    """For notes in a table, a hash of which rows they are, wherever the database is."""
    database: str = ""
    """The table's SQLite file. `inode` is then that file's."""

    @property
    def is_gone(self) -> bool:
        """Whether the memory is no longer at its path, or only a link to it is."""
        memory = Path(self.database or self.memory)
        return not memory.exists() or memory.resolve() != memory


@dataclass(frozen=True)
class Store:
    """A state folder that holds a database."""

    folder: Path
    marker: Marker | None
    """None if only a version that wrote no marker has opened it."""


def inode(scope: Scope) -> int:
    path = Path(database_file(scope) or scope.root)
    return path.stat().st_ino if path.exists() else 0


def database_file(scope: Scope) -> str:
    """The SQLite file that holds the scope's notes, or ""."""
    return scope.rows.address if scope.rows and Path(scope.rows.address).is_absolute() else ""


def rows_digest(scope: Scope) -> str:
    if not (rows := scope.rows):
        return ""
    return digest(rows.table.name, rows.table.owner, rows.table.text, ascii(rows.owner))


def read_marker(folder: Path) -> Marker | None:
    with suppress(OSError, ValueError, TypeError):
        return Marker(**json.loads((folder / MARKER).read_bytes()))
    return None


def write_marker(scope: Scope) -> None:
    """Call it under the store's lock. What a scope given by flags leaves out stays as it was."""
    old = read_marker(scope.state) or Marker("", 0, "", "", [], [])
    new = Marker(
        str(scope.memory),
        inode(scope) or old.inode,
        scope.name or old.name,
        str(scope.config or old.config),
        list(map(str, scope.transcripts)) or old.transcripts,
        list(map(str, scope.projects)) or old.projects,
        rows_digest(scope) or old.rows,
        database_file(scope) or old.database,
    )
    if new != old:
        draft = scope.state / f"{MARKER}.draft"
        draft.touch(0o600)
        draft.write_text(json.dumps(asdict(new)), "ascii")
        draft.replace(scope.state / MARKER)


def stores(home: Path) -> Iterator[Store]:
    """Every scope's store. A folder that was set aside under a name with a dot is none."""
    for file in sorted(home.glob(f"scopes/*/{FILE_NAME}")):
        if "." not in file.parent.name:
            yield Store(file.parent, read_marker(file.parent))
