"""The user's turns, and where among them a preference was voiced before."""

from collections.abc import Collection, Mapping
from datetime import datetime

from consolidation.store.database import Database, to_stored
from consolidation.store.events import events_by_id, select_events
from consolidation.store.rows import AMONG, insert_rows, listing
from consolidation.transcripts.events import Event

NEWEST = 20
"""How many sayings of one preference are looked at."""


def user_turns(db: Database, seen: Mapping[str, int], since: datetime) -> list[Event]:
    """What the user said in these sessions, after the event id given for each, in order."""
    clauses = f"WHERE source = 'user' AND NOT rewound AND time >= ? AND session {AMONG} AND id > ?"
    values = [to_stored(since), listing(seen), min(seen.values())]
    turns = select_events(db, f"{clauses} ORDER BY id", values)
    return [turn for turn in turns if turn.id > seen[turn.session]]


def add(db: Database, voiced: set[tuple[str, int]]) -> None:
    """Each is a key and an event's id. Adding one twice changes nothing."""
    query = "SELECT key, event FROM wishes WHERE event >= ?"
    known = db.execute(query, [min(event for _, event in voiced)]).fetchall()
    insert_rows(db, "wishes", [{"key": key, "event": event} for key, event in voiced - {*known}])


def events_with(db: Database, keys: Collection[str]) -> list[Event]:
    """The newest events under these keys, of those that are still stored and still count."""
    rows = db.execute(
        f"SELECT event FROM wishes WHERE key {AMONG} "
        "QUALIFY row_number() OVER (PARTITION BY key ORDER BY event DESC) <= ?",
        [listing(keys), NEWEST],
    ).fetchall()
    found = events_by_id(db, {event for (event,) in rows}).values()
    return [event for event in found if not event.rewound]
