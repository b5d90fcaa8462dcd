"""Open an agent's SQLite database read-only, while the agent may be writing to it."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from consolidation.transcripts import limits
from consolidation.transcripts.discovery import write_ahead_log
from consolidation.transcripts.json_records import parse
from consolidation.transcripts.limits import BadInputError
from consolidation.transcripts.values import Record

_MAGIC = b"SQLite format 3\0"
_WAL_MODE = b"\2"
_WAIT_SECONDS = 5


class DatabaseError(BadInputError):
    """The database is locked or damaged, or its tables are not as expected."""


@dataclass(frozen=True)
class StoredSession:
    id: str
    revision: object
    """Changes whenever its messages do."""
    cwd: str = ""
    details: Record = field(default_factory=dict)
    parent: str = ""
    """For a subagent, the session under which its events are stored."""
    unreadable: str = ""
    """Why its messages cannot be read, if they cannot."""


class AgentDatabase:
    """A connection on which SQLite itself refuses all but a SELECT from the allowed tables."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.row_factory = sqlite3.Row
        listed = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        self.tables = {name for (name,) in listed}
        self.allow(())

    def allow(self, tables: Collection[str]) -> None:
        """Allow these tables to be read, and no others."""

        def authorize(action: int, table: str | None, *_: str | None) -> int:
            harmless = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION)
            allowed = harmless or (action == sqlite3.SQLITE_READ and table in tables)
            return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

        self._connection.set_authorizer(authorize)

    def rows(self, query: str, *values: object) -> list[Record]:
        """Return all rows at once, so that no lock is held while they are worked on."""
        return [dict(row) for row in self._connection.execute(query, values).fetchall()]

    def by_id(self, table: str, key: str = "id") -> dict[Any, Record]:
        """Return a table's rows by their key, or {} if this version has no such table."""
        rows = self.rows(f"SELECT * FROM {table}") if table in self.tables else []
        return {row.get(key): row for row in rows}

    def of_session(self, table: str, session: str, order: str = "rowid") -> list[Record]:
        return self.rows(f"SELECT * FROM {table} WHERE session_id = ? ORDER BY {order}", session)

    def columns(self, table: str) -> set[str]:
        described = self._connection.execute(f"SELECT * FROM {table} LIMIT 0").description
        return {column[0] for column in described}


def is_sqlite(path: Path) -> bool:
    return _header(path).startswith(_MAGIC)


@contextmanager
def open_database(path: Path) -> Iterator[AgentDatabase]:
    """Open a database. Any error of SQLite's in the block is raised as `DatabaseError`."""
    # With no log there is no writer, and SQLite would leave a new log in the agent's folder.
    closed = _header(path)[18:19] == _WAL_MODE and not write_ahead_log(path).exists()
    address = f"{path.absolute().as_uri()}?mode=ro&immutable={int(closed)}"
    try:
        connection = sqlite3.connect(address, _WAIT_SECONDS, check_same_thread=False, uri=True)
        with closing(connection):
            yield AgentDatabase(connection)
    except sqlite3.Error as error:
        raise DatabaseError(
            f"The database cannot be read: {error}. It is tried next time."
        ) from None


def json_value(cell: Any) -> Any:
    """Return the JSON in a cell, or None for an empty one. Raises `BadInputError` if it is bad."""
    if not cell:
        return None
    if isinstance(cell, str | bytes) and len(cell) > limits.RECORD_BYTES:
        raise BadInputError(f"it is over {limits.RECORD_BYTES // limits.MB} MB")
    return parse(cell if isinstance(cell, bytes) else str(cell).encode())[0]


def root_session(parents: dict[str, str], session: str) -> str:
    """Return the session that started a subagent, through any others between, or "" if none did."""
    root = session
    for _ in parents:
        if not parents.get(root):
            break
        root = parents[root]
    return "" if root == session else root


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(20)
