"""Store the events of a batch that are new, and keep their sessions' rows up to date."""

from collections.abc import Sequence
from functools import cache
from operator import attrgetter

from consolidation.store.bulk import as_table
from consolidation.store.database import Database
from consolidation.store.erasing import forget_session, is_forgotten, text_filter
from consolidation.store.event_keys import Deduplicator
from consolidation.transcripts.batch import EventBatch, NewEvent, mask_events, shorten_events

_COLUMNS = (
    "id, session, position, time, source, kind, text, tool, call, error, cwd, branch, "
    "memory_use, memory_path"
)
_FIELDS = f"{_COLUMNS}, format, path, is_harness_text, undated"

_UPDATE_SESSIONS = """
    INSERT INTO sessions (id, started, ended, last_event, events, format, path, cwd,
                          next_position, harness_only)
    SELECT session, make_timestamp(min(time)), make_timestamp(max(time)), max(id), count(*),
           arg_min(format, id), arg_min(path, id),
           coalesce(arg_min(cwd, id) FILTER (cwd <> ''), ''), max(position) + 1,
           bool_and(is_harness_text)
    FROM fresh GROUP BY session
    ON CONFLICT (id) DO UPDATE SET
        started = least(started, excluded.started),
        ended = greatest(ended, excluded.ended),
        last_event = excluded.last_event,
        events = events + excluded.events,
        cwd = if(cwd = '', excluded.cwd, cwd),
        next_position = excluded.next_position,
        harness_only = harness_only AND excluded.harness_only
"""


def store_new_events(db: Database, batch: EventBatch) -> list[NewEvent]:
    """Store the redacted events that are neither known nor forgotten, and return them."""
    for session in batch.own_sessions:
        forget_session(db, session)
    if not batch.events:
        return []
    deduplicator = Deduplicator(db, batch.events)
    events = deduplicator.new_events()
    _fill_in_calls(db, [event for event in events if event.call_key and not event.call])
    events = _without_forgotten(db, events)
    shorten_events(events)
    if events:
        _insert(db, events)
    deduplicator.save_keys()
    return events


def mark_rewound(db: Database, rewound: dict[int, bool]) -> bool:
    """Take back or restore stored events, by key. Return whether any was restored."""
    if not rewound:
        return False
    with as_table(db, "marks", "key, taken_back", rewound.items()):
        changes = db.execute(
            "SELECT DISTINCT id, taken_back FROM events JOIN event_keys ON id = event "
            "JOIN marks USING (key) WHERE rewound <> taken_back"
        ).fetchall()
    if changes:
        with as_table(db, "marks", "event, taken_back", changes):
            db.execute("UPDATE events SET rewound = taken_back FROM marks WHERE id = event")
    return not all(taken_back for _, taken_back in changes)


def _fill_in_calls(db: Database, results: Sequence[NewEvent]) -> None:
    """Give results the text and memory path of calls that an earlier ingest stored."""
    if not results:
        return
    rows = db.execute(
        "SELECT key, text, memory_path FROM event_keys JOIN events ON id = event "
        "WHERE key IN (SELECT unnest(?))",
        [list({result.call_key for result in results})],
    ).fetchall()
    calls = {key: (text, path) for key, text, path in rows}
    for result in results:
        result.call, result.memory_path = calls.get(result.call_key, ("", ""))


def _without_forgotten(db: Database, events: list[NewEvent]) -> list[NewEvent]:
    """Mask forgotten texts, and drop the sessions that were forgotten under their masked ids."""
    if not (forget := text_filter(db)):
        return events
    mask_events(events, forget)
    masked_id, masked_path = cache(forget.session_id), cache(forget)
    for event in events:
        event.session, event.path = masked_id(event.session), masked_path(event.path)
    gone = {name for name in {event.session for event in events} if is_forgotten(db, name)}
    return [event for event in events if event.session not in gone]


def _insert(db: Database, events: Sequence[NewEvent]) -> None:
    """Give each event its id and its position, and append it to its session."""
    query = "SELECT min(nextval('event_ids')) FROM range(?)"
    ((first_id,),) = db.execute(query, [len(events)]).fetchall()
    with as_table(db, "named", "id", {(event.session,) for event in events}):
        query = "SELECT id, greatest(next_position, events) FROM sessions WHERE id IN (FROM named)"
        positions = dict(db.execute(query).fetchall())
    for number, event in enumerate(events, first_id):
        event.id, event.position = number, positions.get(event.session, 0)
        positions[event.session] = event.position + 1
    with as_table(db, "fresh", _FIELDS, map(attrgetter(*_FIELDS.split(", ")), events)):
        db.execute(
            f"INSERT INTO events ({_COLUMNS}) SELECT {_COLUMNS} "
            "FROM (SELECT * REPLACE (make_timestamp(time) AS time) FROM fresh)"
        )
        db.execute("INSERT INTO undated SELECT id, make_timestamp(time) FROM fresh WHERE undated")
        db.execute(_UPDATE_SESSIONS)
