"""The agents that keep their sessions in SQLite, one module each.

To add one, write a module like `goose.py` and list it in `_FORMATS`. `formats/__init__.py` explains
what to do with the `EventLog`.
"""

from collections.abc import Iterable
from typing import Protocol

from consolidation.transcripts.databases import cursor, goose, hermes, openclaw, opencode
from consolidation.transcripts.databases.sqlite import AgentDatabase, StoredSession
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.values import Record


class DatabaseFormat(Protocol):
    """What each module in this folder provides."""

    NAME: str
    TABLES: frozenset[str]
    """The only tables that can be read. The same file may hold the agent's credentials."""
    MIXES_PROJECTS: bool
    """Its sessions belong to projects, and the file has those of all."""

    def recognises(self, db: AgentDatabase) -> bool:
        """Return whether the database is this agent's."""

    def sessions(self, db: AgentDatabase) -> Iterable[StoredSession]:
        """List the sessions that have messages, oldest first, without reading the messages."""

    def rows(self, db: AgentDatabase, session: StoredSession) -> Iterable[Record]:
        """Return a session's messages, in order."""

    def read(self, row: Record, session: StoredSession, log: EventLog) -> None:
        """Add a row's events."""


_FORMATS: tuple[DatabaseFormat, ...] = (openclaw, opencode, goose, hermes, cursor)


def format_of_database(db: AgentDatabase) -> DatabaseFormat | None:
    """Return the format of the database, and from then on allow only its tables to be read."""
    for known in _FORMATS:
        db.allow(known.TABLES)
        if known.recognises(db):
            return known
    db.allow(())
    return None
