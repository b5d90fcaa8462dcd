"""What the learn stage remembers: how far it has read, and what keeps recurring in sessions.

A mark is the id of the last event that was read. Preferences and recurring subjects are stored as
hashes, and their words are read from the events each time, so forgotten text stops counting.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import date

from consolidation.store.database import Database
from consolidation.store.events import events_by_id, select_events
from consolidation.store.rows import (
    AMONG,
    delete_among,
    execute,
    insert_rows,
    select,
    select_column,
    select_number,
)
from consolidation.transcripts.events import Event

INDEXER = ""
"""Takes the place of an engine's name in the mark that says how far occurrences are recorded."""
MOST_PREFERENCE_EVENTS = 20
_MOST_SUBJECT_SESSIONS = 30
_FEWEST_DAYS = 2
"""A subject must recur on this many days, since the sessions of one day are often one task."""
_BACKLOG_SAMPLE = 20_000
"""The size of all that is unread is estimated from this many of the newest events."""


def read_marks(db: Database, engine: str) -> dict[str, tuple[int, str]]:
    rows = select(db, "SELECT session, mark, summary FROM lessons WHERE engine = ?", engine)
    return {session: (mark, summary) for session, mark, summary in rows}


def set_read_marks(db: Database, engine: str, read: Mapping[str, tuple[int, str]]) -> None:
    rows = [
        {"session": session, "engine": engine, "mark": mark, "summary": summary}
        for session, (mark, summary) in read.items()
    ]
    delete_among(db, "lessons", "session", read.keys(), engine=engine)
    insert_rows(db, "lessons", rows)


def summaries(db: Database) -> dict[str, str]:
    """Return the fullest summary of each session that has one."""
    query = "SELECT session, arg_max(summary, mark) FROM lessons WHERE summary <> '' GROUP BY 1"
    return dict(select(db, query))


def backlog(
    db: Database, engine: str, since: date | None
) -> tuple[int, list[tuple[int, int, int]]]:
    """Return how many sessions the engine has yet to read, and the sizes of the newest of them.

    A size is the bytes that the user wrote, the number of their turns, and the bytes of the rest.
    Each event is cut short as it would be in a prompt.
    """
    unread = """
        SELECT id, last_event, coalesce(mark, 0) AS mark FROM sessions
        LEFT JOIN (FROM lessons WHERE engine = ?) ON session = id
        WHERE coalesce(mark, 0) < last_event AND ended >= ?
    """
    sizes = f"""
        SELECT coalesce(sum(least(strlen(text), 6000)) FILTER (source = 'user'), 0),
            count(*) FILTER (source = 'user'),
            coalesce(sum(least(strlen(text), 400) + 25)
                FILTER (source NOT IN ('user', 'injected')), 0)
        FROM events JOIN ({unread}) AS unread ON session = unread.id AND events.id > mark
        WHERE events.id BETWEEN ? AND ? GROUP BY session
    """
    values = engine, since or date.min
    ((count, newest),) = select(db, f"SELECT count(*), max(last_event) FROM ({unread})", *values)
    sample = select(db, sizes, *values, newest - _BACKLOG_SAMPLE, newest) if count else []
    return (count if sample else 0), sample


def ties(db: Database) -> dict[str, dict[str, int]]:
    """Return the sessions that bear on each note, with how far each had been read."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    query = "SELECT note, session, max(mark) FROM ties GROUP BY ALL ORDER BY ALL"
    for note, session, mark in select(db, query):
        found[note][session] = mark
    return dict(found)


def add_ties(db: Database, new: Collection[tuple[str, str, int]]) -> None:
    """Record each note's id, with a session that bears on it and that session's mark."""
    insert_rows(db, "ties", [{"note": n, "session": s, "mark": mark} for n, s, mark in new])


def leads(db: Database) -> dict[str, list[int]]:
    """Return the ids of the events that a model found to bear on each note."""
    query = "SELECT note, list(DISTINCT event ORDER BY event) FROM model_leads GROUP BY note"
    return dict(select(db, query))


def add_leads(db: Database, new: Collection[tuple[str, int]]) -> None:
    insert_rows(db, "model_leads", [{"note": note, "event": event} for note, event in new])


def add_preferences(db: Database, voiced: set[tuple[str, int]]) -> None:
    """Record each preference's key with an event that voices it, unless that is known."""
    if voiced:
        first = min(event for _, event in voiced)
        new = voiced - set(select(db, "SELECT key, event FROM wishes WHERE event >= ?", first))
        insert_rows(db, "wishes", [{"key": key, "event": event} for key, event in new])


def preference_events(db: Database, keys: Collection[str]) -> list[Event]:
    """Return the newest events that voice these preferences, unless they are gone or rewound."""
    query = (
        f"SELECT event FROM wishes WHERE key {AMONG} "
        "QUALIFY row_number() OVER (PARTITION BY key ORDER BY event DESC) <= ?"
    )
    ids = set(select_column(db, query, keys, MOST_PREFERENCE_EVENTS) if keys else ())
    return [event for event in events_by_id(db, ids).values() if not event.rewound]


def occurrence_mark(db: Database, engine: str) -> int:
    """Return the id of the newest event in which the engine has looked for recurring subjects."""
    return select_number(db, "SELECT mark FROM occurrence_marks WHERE engine = ?", engine)


def set_occurrence_mark(db: Database, engine: str, event: int) -> None:
    execute(db, "INSERT OR REPLACE INTO occurrence_marks VALUES (?, ?)", engine, event)


def occurrence_candidates(db: Database, after: int, last: int) -> list[Event]:
    """Return the failures, searches and questions in this range of ids."""
    clauses = r"""
        WHERE id > ? AND id <= ? AND CASE kind
            WHEN 'result' THEN error
            WHEN 'call' THEN regexp_matches(tool || ' ' || text[:500], '(?i)grep|search|\brg ')
            ELSE source = 'user' AND regexp_matches(text[:1000], '[?？؟]') END
    """
    return select_events(db, clauses, after, last)


def add_occurrences(db: Database, found: Sequence[tuple[str, Event, int]]) -> None:
    """Record each subject, with an event that has it and the number of sessions that it needs."""
    rows = [
        {"subject": s, "session": e.session, "event": e.id, "day": e.time.date(), "needed": needed}
        for s, e, needed in found
    ]
    insert_rows(db, "occurrences", rows)


def drop_expired_occurrences(db: Database) -> None:
    db.execute("DELETE FROM occurrences WHERE session NOT IN (SELECT id FROM sessions)")


def recurring(db: Database, engine: str | None, since: date | None) -> dict[str, list[int]]:
    """Return the subjects that have occurred since the engine's mark, and often enough to ask.

    Each has the id of its first event in each session, newest first. A subject that was asked about
    is returned again only when its number of sessions has doubled. With no engine, it is as if
    nothing had been asked.
    """
    if select_number(db, "SELECT count(DISTINCT day) FROM occurrences") < _FEWEST_DAYS:
        return {}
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
        SELECT subject, list(event ORDER BY day DESC, event DESC)[:{_MOST_SUBJECT_SESSIONS}]
        FROM firsts LEFT JOIN asked USING (subject) GROUP BY subject
        HAVING max(event) > $2 AND count(DISTINCT day) >= {_FEWEST_DAYS}
            AND count(*) FILTER (event > coalesce(mark, 0)) >= greatest(max(needed), max(before))
        ORDER BY subject
    """
    mark = occurrence_mark(db, engine) if engine else 0
    return dict(select(db, query, engine, mark, since or date.min))


def add_asked(db: Database, engine: str, sessions: Mapping[str, int], newest: int) -> None:
    """Record that the engine was asked about subjects, and in how many sessions each had been."""
    rows = [
        {"subject": subject, "engine": engine, "sessions": count, "mark": newest}
        for subject, count in sessions.items()
    ]
    insert_rows(db, "subjects_asked", rows)
