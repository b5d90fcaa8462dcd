"""What the injected list is chosen by: pins, reads of notes, and the lines that dream worded."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from consolidation.store.database import Database
from consolidation.store.rows import delete_among, insert_rows, select, select_column


class Pin(NamedTuple):
    """A person's decision to pin or unpin a note."""

    note: str
    wordings: frozenset[str]
    """The hashes of the note's claims, by which it is found again after a move or an edit."""
    pinned: bool


class Use(NamedTuple):
    note: str
    """The note's id or, from a transcript, its path as the agent spelled it."""
    session: str
    time: datetime


def pins(db: Database) -> list[Pin]:
    rows = select(db, "SELECT note, wordings, pinned FROM pins")
    return [Pin(note, frozenset(wordings.split()), pinned) for note, wordings, pinned in rows]


def replace_pins(db: Database, old: Collection[str], new: Sequence[Pin]) -> None:
    """Delete the pins of the notes in `old`, and add the new ones."""
    delete_among(db, "pins", "note", old)
    insert_rows(db, "pins", [p._asdict() | {"wordings": " ".join(sorted(p.wordings))} for p in new])


def add_uses(db: Database, new: Sequence[Use]) -> None:
    insert_rows(db, "uses", [use._asdict() for use in new])


def live_uses(db: Database) -> list[Use]:
    """Return each session's last read of each note through dream's own tools."""
    query = "SELECT note, session, max(time) FROM uses GROUP BY 1, 2"
    return [Use(*row) for row in select(db, query)]


def transcript_reads(db: Database) -> list[Use]:
    """Return each session's last read of each memory file, as its transcript shows it."""
    query = (
        "SELECT memory_path, session, max(time) FROM events "
        "WHERE memory_use = 'read' AND kind = 'call' AND memory_path <> '' GROUP BY 1, 2"
    )
    return [Use(*row) for row in select(db, query)]


def own_lines(db: Database) -> set[str]:
    """Return the hashes of the index lines that dream worded."""
    return set(select_column(db, "SELECT digest FROM list_lines"))


def add_own_lines(db: Database, digests: Collection[str]) -> None:
    if digests:
        new = set(digests) - own_lines(db)
        insert_rows(db, "list_lines", [{"digest": digest} for digest in sorted(new)])


def was_restructured(db: Database) -> bool:
    """Tell whether a first restructuring of the list, which is held for review, is applied."""
    query = "SELECT 1 FROM changes WHERE kind = 'inject' AND status = 'applied' AND hold <> 'none'"
    return bool(select(db, f"{query} LIMIT 1"))
