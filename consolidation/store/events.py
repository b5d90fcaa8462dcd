"""Read stored events and sessions."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any

from consolidation.store.database import Database, from_stored
from consolidation.transcripts.events import Event, EventKind, Session, Source

COLUMNS = (
    "id, session, position, time, source, kind, text, tool, call, error, cwd, branch, rewound, "
    "memory_use, memory_path"
)


def select_events(db: Database, clauses: str, values: Sequence[object] = ()) -> list[Event]:
    """The events that `clauses` (WHERE, ORDER BY, LIMIT) pick, for other modules of the store."""
    rows = db.execute(f"SELECT {COLUMNS} FROM events {clauses}", values).fetchall()
    return [_event(row) for row in rows]


def _event(row: tuple[Any, ...]) -> Event:
    number, session, position, time, source, kind, *rest = row
    return Event(
        number, session, position, from_stored(time), Source(source), EventKind(kind), *rest
    )


def newest_event_id(db: Database) -> int:
    """0 in an empty store."""
    ((newest,),) = db.execute("SELECT coalesce(max(last_event), 0) FROM sessions").fetchall()
    return int(newest)


def totals(db: Database) -> tuple[int, int]:
    """How many sessions and events are stored. Harness text alone makes no session."""
    query = "SELECT count(*) FILTER (NOT harness_only), sum(events) FROM sessions"
    ((held, events),) = db.execute(query).fetchall()
    return held, events or 0


def clock(db: Database) -> datetime | None:
    """The end of the newest session, and never later than now.

    It stands in for now, so an idle project does not decay.
    """
    ((ended,),) = db.execute("SELECT max(ended) FROM sessions WHERE NOT harness_only").fetchall()
    return min(from_stored(ended), datetime.now(UTC)) if ended else None


def events_by_id(db: Database, ids: Collection[int]) -> dict[int, Event]:
    if not ids:
        return {}
    listed = ",".join(str(int(number)) for number in ids)
    return {event.id: event for event in select_events(db, f"WHERE id IN ({listed})")}


def session_events(db: Database, session: str, after: int = 0) -> list[Event]:
    """A session's events with an id above `after`, in order."""
    return select_events(db, "WHERE session = ? AND id > ? ORDER BY position", [session, after])


def events_after(
    db: Database, after: int, limit: int, sources: Collection[Source] = tuple(Source)
) -> list[Event]:
    """The next `limit` events in the order of ingest."""
    clauses = "WHERE id > ? AND list_contains(?, source) ORDER BY id LIMIT ?"
    return select_events(db, clauses, [after, [str(source) for source in sources], limit])


def neighbours(db: Database, event: Event, reach: int) -> list[Event]:
    """The event with up to `reach` events on each side, in order."""
    clauses = "WHERE session = ? AND position BETWEEN ? AND ? ORDER BY position"
    return select_events(
        db, clauses, [event.session, event.position - reach, event.position + reach]
    )


def memory_events(db: Database, after: int = 0) -> list[Event]:
    """The calls with which the agent read or wrote its memory, oldest first."""
    clauses = "WHERE id > ? AND memory_use <> '' AND kind = 'call' ORDER BY time, id"
    return select_events(db, clauses, [after])


def sessions(db: Database) -> list[Session]:
    """Every session, newest first."""
    rows = db.execute(
        "SELECT id, started, ended, last_event, events, format, path, cwd FROM sessions "
        "ORDER BY ended DESC, id"
    ).fetchall()
    return [Session(row[0], from_stored(row[1]), from_stored(row[2]), *row[3:]) for row in rows]
