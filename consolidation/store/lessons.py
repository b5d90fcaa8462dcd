"""What engines took from sessions and notes: summaries, ties, wordings and refused proposals."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import date, datetime

from consolidation.store.database import Database, to_stored
from consolidation.store.rows import AMONG, insert_rows, listing

_MEASURED = 20_000
"""Events by which the size of all that is unread is estimated."""


def read_marks(db: Database, engine: str) -> dict[str, tuple[int, str]]:
    """For each session, the last event that the engine has read, and its summary so far."""
    rows = db.execute("SELECT session, mark, summary FROM lessons WHERE engine = ?", [engine])
    return {session: (mark, summary) for session, mark, summary in rows.fetchall()}


def set_read_marks(db: Database, engine: str, read: Mapping[str, tuple[int, str]]) -> None:
    if read:
        db.execute(
            f"DELETE FROM lessons WHERE engine = ? AND session {AMONG}", [engine, listing(read)]
        )
        rows = [
            {"session": session, "engine": engine, "mark": mark, "summary": summary}
            for session, (mark, summary) in read.items()
        ]
        insert_rows(db, "lessons", rows)


def summaries(db: Database) -> dict[str, str]:
    """The fullest summary of each session that has one."""
    query = "SELECT session, arg_max(summary, mark) FROM lessons WHERE summary <> '' GROUP BY 1"
    return dict(db.execute(query).fetchall())


def add_ties(db: Database, new: Collection[tuple[str, str, int]]) -> None:
    """Each is a note's id, a session that bears on it, and how far that session was read."""
    insert_rows(db, "ties", [{"note": n, "session": s, "mark": mark} for n, s, mark in new])


def ties(db: Database) -> dict[str, dict[str, int]]:
    """For each note, the sessions that bear on it, with how far each was read."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    query = "SELECT note, session, max(mark) FROM ties GROUP BY ALL ORDER BY ALL"
    for note, session, mark in db.execute(query).fetchall():
        found[note][session] = mark
    return dict(found)


def add_leads(db: Database, new: Collection[tuple[str, int]]) -> None:
    """Each is a note's id, and an event that learn found to bear on it."""
    insert_rows(db, "model_leads", [{"note": note, "event": event} for note, event in new])


def leads(db: Database) -> dict[str, list[int]]:
    query = "SELECT note, list(DISTINCT event ORDER BY event) FROM model_leads GROUP BY note"
    return dict(db.execute(query).fetchall())


def turns_before(db: Database, session: str, time: datetime, limit: int) -> list[int]:
    """The ids of the last things that the user said in a session by this time."""
    rows = db.execute(
        "SELECT id FROM events WHERE session = ? AND source = 'user' AND time <= ? "
        "ORDER BY position DESC LIMIT ?",
        [session, to_stored(time), limit],
    )
    return [number for (number,) in rows.fetchall()]


def wordings(db: Database, keys: Collection[str]) -> dict[str, str]:
    query = f"SELECT key, text FROM wordings WHERE key {AMONG}"
    return dict(db.execute(query, [listing(keys)]).fetchall())


def add_wording(db: Database, key: str, text: str) -> None:
    db.execute("INSERT OR REPLACE INTO wordings VALUES (?, ?)", [key, text])


def add_refusal(db: Database, run: str, path: str, cause: str, proposal: str) -> None:
    db.execute("INSERT INTO refusals VALUES (?, ?, ?, ?)", [run, path, cause, proposal])


def refusals(db: Database, run: str) -> list[dict[str, str]]:
    rows = db.execute("SELECT path, cause FROM refusals WHERE run = ?", [run]).fetchall()
    return [{"path": path, "cause": cause} for path, cause in rows]


def backlog(
    db: Database, engine: str, since: date | None
) -> tuple[int, list[tuple[int, int, int]]]:
    """How many sessions the engine has yet to read, and the sizes of the newest of them.

    Each has the bytes that its user wrote, their number of turns, and the bytes of the rest with
    each event cut short. Only these are measured, so the cost does not grow with the history.
    """
    unread = """
        SELECT id, last_event, events, coalesce(mark, 0) AS mark FROM sessions
        LEFT JOIN (FROM lessons WHERE engine = $1) ON session = id
        WHERE coalesce(mark, 0) < last_event AND ended >= $2
    """
    values = [engine, since or date.min]
    ((count, newest),) = db.execute(
        f"SELECT count(*), max(last_event) FROM ({unread})", values
    ).fetchall()
    sizes = f"""
        SELECT coalesce(sum(least(strlen(text), 6000)) FILTER (source = 'user'), 0)::BIGINT,
            count(*) FILTER (source = 'user'),
            coalesce(sum(least(strlen(text), 400) + 25)
                FILTER (source NOT IN ('user', 'injected')), 0)::BIGINT
        FROM events JOIN ({unread}) AS unread ON session = unread.id AND events.id > mark
        WHERE events.id BETWEEN {(newest or 0) - _MEASURED:d} AND {newest or 0:d} GROUP BY session
    """
    sample = db.execute(sizes, values).fetchall() if count else []
    return (count, sample) if sample else (0, [])
