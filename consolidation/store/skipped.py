"""What a night with `since` left unread, so that a later night without it reads that too."""

from datetime import date

from consolidation.store.database import Database


def add(db: Database, engine: str, since: date, mark: int) -> None:
    """Record that the sessions before `since` were not read beyond the event id `mark`."""
    db.execute("INSERT INTO skipped (SELECT ?, ?, ? EXCEPT FROM skipped)", [engine, since, mark])


def take(db: Database, engine: str, since: date | None) -> int | None:
    """Remove the records that a night from `since` makes up for, and return their lowest mark."""
    query = "DELETE FROM skipped WHERE engine = ? AND since > ? RETURNING mark"
    marks = db.execute(query, [engine, since or date.min]).fetchall()
    return min((mark for (mark,) in marks), default=None)
