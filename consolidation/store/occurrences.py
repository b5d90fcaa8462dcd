"""Where each error, search and question occurred, and which of them an engine was asked about."""

from collections.abc import Mapping, Sequence
from datetime import date

from consolidation.store.database import Database, to_stored
from consolidation.store.events import select_events
from consolidation.store.rows import insert_rows
from consolidation.transcripts.events import Event

INDEX = ""
"""Stands for the engine in the mark of the index itself."""
DAYS = 2
"""On which a subject must occur. The sessions of one day are often one piece of work."""
NEWEST = 30
"""Sessions that are read for one subject."""


def mark(db: Database, engine: str) -> int:
    rows = db.execute("SELECT mark FROM occurrence_marks WHERE engine = ?", [engine]).fetchall()
    return int(rows[0][0]) if rows else 0


def set_mark(db: Database, engine: str, event: int) -> None:
    db.execute("INSERT OR REPLACE INTO occurrence_marks VALUES (?, ?)", [engine, event])


def candidates(db: Database, after: int, last: int) -> list[Event]:
    """The failures, searches and questions in this range of ids."""
    clauses = """
        WHERE id > ? AND id <= ? AND CASE kind
            WHEN 'result' THEN error
            WHEN 'call' THEN regexp_matches(tool || ' ' || text[:500], '(?i)grep|search|\\brg ')
            ELSE source = 'user' AND regexp_matches(text[:1000], '[?？؟]') END
    """
    return select_events(db, clauses, [after, last])


def add(db: Database, found: Sequence[tuple[str, Event, int]]) -> None:
    """Each is a subject, an event that has it, and the sessions that it needs."""
    rows = [
        {"subject": s, "session": e.session, "event": e.id, "day": e.time.date(), "needed": needed}
        for s, e, needed in found
    ]
    insert_rows(db, "occurrences", rows)


def recurring(db: Database, engine: str | None, since: date | None) -> dict[str, list[int]]:
    """The subjects that have occurred since the engine's mark, and often enough to be asked about.

    Each has its first event in each session, newest first. One that was asked about needs as many
    new sessions as it had then. With no engine, it is as if nothing had been asked.
    """
    query = f"""
        WITH asked AS (
            SELECT subject, max(sessions) AS before, max(mark) AS mark FROM subjects_asked
            WHERE engine = $1 GROUP BY subject
        ), firsts AS (
            SELECT subject, min(event) AS event, min(day) AS day, max(needed) AS needed
            FROM occurrences
            WHERE subject IN (SELECT subject FROM occurrences WHERE event > $2) AND day >= $3
            GROUP BY subject, session
        )
        SELECT subject, list(event ORDER BY day DESC, event DESC)[:{NEWEST}]
        FROM firsts LEFT JOIN asked USING (subject) GROUP BY subject
        HAVING max(event) > $2 AND count(DISTINCT day) >= {DAYS}
            AND count(*) FILTER (event > coalesce(mark, 0)) >= greatest(max(needed), max(before))
        ORDER BY subject
    """
    seen = mark(db, engine) if engine else 0
    return dict(db.execute(query, [engine, seen, since or date.min]).fetchall())


def add_asked(db: Database, engine: str, sessions: Mapping[str, int], newest: int) -> None:
    """`sessions` says in how many each subject had occurred."""
    rows = [
        {"subject": subject, "engine": engine, "sessions": count, "mark": newest}
        for subject, count in sessions.items()
    ]
    insert_rows(db, "subjects_asked", rows)


def drop_aged_out(db: Database) -> None:
    db.execute("DELETE FROM occurrences WHERE session NOT IN (SELECT id FROM sessions)")


def worked_after(db: Database, command: str, failure: Event) -> bool:
    """Whether any session has run exactly this command with success since it failed."""
    query = (
        "SELECT 1 FROM events WHERE kind = 'result' AND NOT error AND time >= ? "
        "AND NOT (session = ? AND position < ?) AND trim(replace(call, '2>&1', '')) = ? LIMIT 1"
    )
    values = [to_stored(failure.time), failure.session, failure.position, command]
    return bool(db.execute(query, values).fetchall())
