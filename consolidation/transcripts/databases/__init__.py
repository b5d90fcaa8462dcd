"""One module for each agent that keeps its sessions in SQLite."""

from collections.abc import Iterable
from typing import Protocol

from consolidation.transcripts.databases import cursor, goose, hermes, openclaw, opencode
from consolidation.transcripts.databases.sqlite import Database, StoredSession
from consolidation.transcripts.log import Log
from consolidation.transcripts.values import Record


class Schema(Protocol):
    NAME: str
    TABLES: frozenset[str]
    """The only tables that can be read. The same file may hold the agent's credentials."""
    FILED_TOGETHER: bool
    """Its sessions belong to projects, and the file has those of all."""

    def claims(self, db: Database) -> bool:
        """Whether the database is this agent's."""

    def sessions(self, db: Database) -> Iterable[StoredSession]:
        """The sessions that have messages, oldest first, without reading those."""

    def rows(self, db: Database, session: StoredSession) -> Iterable[Record]:
        """A session's messages, in order."""

    def read(self, row: Record, session: StoredSession, log: Log) -> None:
        """Add a row's events."""


_SCHEMAS: tuple[Schema, ...] = (openclaw, opencode, goose, hermes, cursor)


def schema_of(db: Database) -> Schema | None:
    """The schema that claims the database. Only its tables can be read from then on."""
    for schema in _SCHEMAS:
        db.allow(schema.TABLES)
        if schema.claims(db):
            return schema
    db.allow(())
    return None
