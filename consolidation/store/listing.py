"""Pins, reads of notes, and what is remembered of the injected list."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from consolidation.store.database import Database, from_stored, to_stored
from consolidation.store.rows import AMONG, insert_rows, listing


class Pin(NamedTuple):
    note: str
    wordings: frozenset[str]
    pinned: bool


class Use(NamedTuple):
    note: str
    """A note's id. From a transcript, a path as the agent spelled it."""
    session: str
    time: datetime


def pins(db: Database) -> list[Pin]:
    rows = db.execute("SELECT note, wordings, pinned FROM pins").fetchall()
    return [Pin(note, frozenset(wordings.split()), pinned) for note, wordings, pinned in rows]


def replace_pins(db: Database, old: Collection[str], new: Sequence[Pin]) -> None:
    db.execute(f"DELETE FROM pins WHERE note {AMONG}", [listing(old)])
    insert_rows(db, "pins", [p._asdict() | {"wordings": " ".join(sorted(p.wordings))} for p in new])


def add_uses(db: Database, new: Sequence[Use]) -> None:
    insert_rows(db, "uses", [use._asdict() | {"time": to_stored(use.time)} for use in new])


def live_uses(db: Database) -> list[Use]:
    return _uses(db, "SELECT note, session, max(time) FROM uses GROUP BY 1, 2")


def transcript_reads(db: Database) -> list[Use]:
    return _uses(
        db,
        "SELECT memory_path, session, max(time) FROM events "
        "WHERE memory_use = 'read' AND kind = 'call' AND memory_path <> '' GROUP BY 1, 2",
    )


def _uses(db: Database, query: str) -> list[Use]:
    rows = db.execute(query).fetchall()
    return [Use(note, session, from_stored(time)) for note, session, time in rows]


def own_lines(db: Database) -> set[str]:
    return {digest for (digest,) in db.execute("SELECT digest FROM list_lines").fetchall()}


def add_own_lines(db: Database, digests: Collection[str]) -> None:
    if digests:
        new = set(digests) - own_lines(db)
        insert_rows(db, "list_lines", [{"digest": digest} for digest in sorted(new)])


def was_restructured(db: Database) -> bool:
    """Whether a change to the list that was held as the first restructuring has been applied."""
    query = "SELECT 1 FROM changes WHERE kind = 'inject' AND status = 'applied' AND hold <> 'none'"
    return bool(db.execute(f"{query} LIMIT 1").fetchall())


def external_events(db: Database, after: int) -> tuple[int, datetime] | None:
    """The highest id and the earliest time among the external events above that id."""
    query = "SELECT max(id), min(time) FROM events WHERE id > ? AND source = 'external'"
    ((newest, earliest),) = db.execute(query, [after]).fetchall()
    return (newest, from_stored(earliest)) if newest else None
