"""Queries of events and sessions. `new_events` stores them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from datetime import UTC, datetime
from typing import Any

from consolidation.store.database import Database
from consolidation.store.rows import AMONG, as_table, execute, select, select_column, select_number
from consolidation.transcripts.events import Event, EventKind, Session, Source

_SELECT = (
    "SELECT id, session, position, time, source, kind, text, tool, call, error, cwd, branch, "
    "rewound, memory_use, memory_path FROM events"
)
_FAR_APART = 2048
"""Ids that differ by more than this are read by separate scans."""
_MOST_SCANS = 200
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_RESULTS = "kind = 'result' AND source IN ('tool', 'external') AND e.tool <> ''"


def sessions(db: Database) -> list[Session]:
    """Return every session, newest first."""
    query = "SELECT id, started, ended, last_event, events, format, path, cwd FROM sessions"
    return [Session(*row) for row in select(db, f"{query} ORDER BY ended DESC, id")]


def totals(db: Database) -> tuple[int, int]:
    """Count the sessions and the events. A session of harness text alone is not counted."""
    query = "SELECT count(*) FILTER (NOT harness_only), sum(events) FROM sessions"
    ((session_count, event_count),) = select(db, query)
    return session_count, event_count or 0


def newest_event_id(db: Database) -> int:
    return select_number(db, "SELECT max(last_event) FROM sessions")


def clock(db: Database) -> datetime | None:
    """Return the end of the newest session, but never a time after now.

    A night uses it as the present, so the notes of an idle project do not age (rule 3).
    """
    (ended,) = select_column(db, "SELECT max(ended) FROM sessions WHERE NOT harness_only")
    return min(ended, datetime.now(UTC)) if ended else None


def select_events(db: Database, clauses: str, *values: object) -> list[Event]:
    """Return the events that `clauses` (WHERE, ORDER BY, LIMIT) pick."""
    rows = select(db, f"{_SELECT} {clauses}", *values)
    return [
        Event(number, session, position, time, Source(source), EventKind(kind), *rest)
        for number, session, position, time, source, kind, *rest in rows
    ]


def events_by_id(db: Database, ids: Collection[int]) -> dict[int, Event]:
    """Return the events that have these ids.

    For a list of ids, DuckDB decompresses all the text between the first and the last. Ids that
    lie far apart are therefore read separately, so that the cost does not grow with the store.
    """
    if not ids:
        return {}
    ordered = sorted(map(int, ids))
    groups: list[list[int]] = []
    for number in ordered:
        if not groups or number - groups[-1][-1] > _FAR_APART:
            groups.append([])
        groups[-1].append(number)
    scans = (
        f"WHERE id BETWEEN {group[0]} AND {group[-1]} AND id IN ({','.join(map(str, group))})"
        for group in (groups if len(groups) <= _MOST_SCANS else [ordered])
    )
    return {event.id: event for event in select_events(db, f" UNION ALL {_SELECT} ".join(scans))}


def events_after(
    db: Database, after: int, limit: int, sources: Collection[Source] = tuple(Source)
) -> list[Event]:
    clauses = f"WHERE id > ? AND source {AMONG} ORDER BY id LIMIT ?"
    return select_events(db, clauses, after, sources, limit)


def session_events(db: Database, session: str, after: int = 0, lead_in: int = 0) -> list[Event]:
    """Return a session's events with an id above `after`, and the `lead_in` events before them."""
    new = select_events(db, "WHERE session = ? AND id > ? ORDER BY position", session, after)
    if lead_in and new and (start := new[0].position):
        return _between(db, session, start - lead_in, start - 1) + new
    return new


def whole_sessions(db: Database, ids: Collection[str]) -> dict[str, list[Event]]:
    if not ids:
        return {}
    # With a range of ids, DuckDB does not decompress the text of all other sessions.
    (bounds,) = select(db, f"SELECT min(id), max(id) FROM events WHERE session {AMONG}", ids)
    clauses = f"WHERE id BETWEEN ? AND ? AND session {AMONG} ORDER BY position"
    found = defaultdict(list)
    for event in select_events(db, clauses, *bounds, ids):
        found[event.session].append(event)
    return dict(found)


def neighbours(db: Database, event: Event, reach: int) -> list[Event]:
    """Return the event with up to `reach` events on each side, rewound ones included."""
    return _between(db, event.session, event.position - reach, event.position + reach)


def around(db: Database, session: str, position: int, reach: int) -> list[Event]:
    """Return the events within `reach` of a position, without those that were rewound."""
    return [e for e in _between(db, session, position - reach, position + reach) if not e.rewound]


def _between(db: Database, session: str, first: int, last: int) -> list[Event]:
    clauses = "WHERE session = ? AND position BETWEEN ? AND ? ORDER BY position"
    return select_events(db, clauses, session, first, last)


def last_position(db: Database, session: str) -> int:
    """Return the position of the session's last event that was not rewound."""
    query = "SELECT max(position) FROM events WHERE session = ? AND NOT rewound"
    return select_number(db, query, session)


def memory_events(db: Database) -> list[Event]:
    """Return the calls with which the agent read or wrote its memory, oldest first."""
    return select_events(db, "WHERE memory_use <> '' AND kind = 'call' ORDER BY time, id")


def user_turns(db: Database, seen: Mapping[str, int], since: datetime) -> list[Event]:
    """Return what the user said in these sessions after the event id that is given for each."""
    if not seen:
        return []
    clauses = f"WHERE source = 'user' AND NOT rewound AND time >= ? AND session {AMONG} AND id > ?"
    turns = select_events(db, f"{clauses} ORDER BY id", since, seen.keys(), min(seen.values()))
    return [turn for turn in turns if turn.id > seen[turn.session]]


def turns_before(db: Database, session: str, time: datetime, limit: int) -> list[int]:
    """Return the ids of the user's last turns in a session up to this time, latest first."""
    query = (
        "SELECT id FROM events WHERE session = ? AND source = 'user' AND time <= ? "
        "ORDER BY position DESC LIMIT ?"
    )
    return select_column(db, query, session, time, limit)


def external_events(db: Database, after: int) -> tuple[int, datetime] | None:
    """Return the highest id and the earliest time of the external events above an id."""
    query = "SELECT max(id), min(time) FROM events WHERE id > ? AND source = 'external'"
    ((newest, earliest),) = select(db, query, after)
    return (newest, earliest) if newest else None


def worked_after(db: Database, command: str, failure: Event) -> bool:
    """Tell whether any session has run exactly this command with success since it failed."""
    query = (
        "SELECT 1 FROM events WHERE kind = 'result' AND NOT error AND time >= ? "
        "AND NOT (session = ? AND position < ?) AND trim(replace(call, '2>&1', '')) = ? LIMIT 1"
    )
    return bool(select(db, query, failure.time, failure.session, failure.position, command))


def place_undated(db: Database, kept_from: datetime = _EPOCH) -> int:
    """Move events that have no time to before the first dated evidence, and count those moved.

    Such an event must not outrank a dated one (rule 3), and its file's mtime shows only that it is
    no newer than that. The moved events keep their order: each second of their mtimes becomes a
    microsecond of the hour before. Evidence from before `kept_from` is about to be deleted, so
    they are not moved as far as that.
    """
    if not select(db, "SELECT 1 FROM undated LIMIT 1"):
        return 0
    move = """
        WITH dated AS (
            SELECT min(time) - INTERVAL 1 HOUR AS start FROM events
            WHERE source IN ('user', 'tool') AND time - INTERVAL 1 HOUR >= ?
              AND id NOT IN (SELECT event FROM undated)
        ), placed AS (
            SELECT event, least(saved, start + to_microseconds(epoch(saved)::BIGINT)) AS placed
            FROM undated, dated
        )
        UPDATE events SET time = placed FROM placed WHERE id = event AND time <> placed
    """
    redate_sessions = """
        UPDATE sessions SET started = first, ended = last FROM (
            SELECT session, min(time) AS first, max(time) AS last FROM events GROUP BY session
            HAVING bool_or(id IN (SELECT event FROM undated))
        ) WHERE id = session
    """
    if moved := select_number(db, move, kept_from):
        db.execute(redate_sessions)
    return moved


def labelled_by(db: Database) -> str:
    """Return the hash of the settings by which the stored results were last labelled."""
    return "".join(select_column(db, "FROM tool_settings"))


def external_tools(db: Database) -> list[str]:
    """Return the tools of which no result is evidence, the most used first."""
    query = (
        f"SELECT tool FROM events e WHERE {_RESULTS} GROUP BY tool "
        "HAVING bool_and(source = 'external') ORDER BY count(*) DESC, tool"
    )
    return select_column(db, query)


def relabel(db: Database, settings: str, label: Callable[[str, str, str, Source], Source]) -> bool:
    """Set each result's source to `label(tool, call, cwd, source)`. Return if any changed."""
    db.execute("DELETE FROM tool_settings")
    db.execute("INSERT INTO tool_settings VALUES (?)", [settings])
    query = f"SELECT DISTINCT tool, call, cwd, source FROM events e WHERE {_RESULTS}"
    changes = [
        (tool, call, cwd, new)
        for tool, call, cwd, old in db.execute(query).fetchall()
        if (new := label(tool, call, cwd, Source(old))) != old
    ]
    if changes:
        with as_table(db, "labels", "tool, call, cwd, label", changes):
            db.execute(
                "UPDATE events e SET source = label FROM labels WHERE e.tool = labels.tool "
                f"AND e.call = labels.call AND e.cwd = labels.cwd AND {_RESULTS}"
            )
    return bool(changes)


def count_searchable(db: Database, through: int) -> tuple[int, int]:
    """Count the events that are not rewound: those with ids up to `through`, and those above."""
    query = (
        "SELECT count(*) FILTER (id <= $1), count(*) FILTER (id > $1) FROM events WHERE NOT rewound"
    )
    ((below, above),) = select(db, query, through)
    return below, above


def searchable_after(db: Database, after: int, span: int) -> list[Any]:
    """Return the events that are not rewound among `span` ids, from the first above `after`."""
    first = select_number(db, "SELECT min(id) FROM events WHERE id > ? AND NOT rewound", after)
    query = (
        "SELECT id, session, position, epoch_us(time) // 1000000, source, text FROM events "
        "WHERE id >= ? AND id < ? AND NOT rewound"
    )
    return sorted(select(db, query, first, first + span)) if first else []


def unsearchable_spans(db: Database, through: int) -> list[tuple[int, int]]:
    """Return the first and last id of each run of deleted or rewound events, up to `through`."""
    query = """
        SELECT previous + 1, id - 1 FROM (
            SELECT id, lag(id, 1, 0) OVER (ORDER BY id) AS previous
            FROM (SELECT id FROM events WHERE id <= $1 AND NOT rewound UNION ALL SELECT $1 + 1)
        ) WHERE id > previous + 1
    """
    return select(db, query, through)


def user_turn_arrays(
    db: Database, after: int, since: datetime | None, until: datetime | None, limit: int
) -> dict[str, Any]:
    """Return the user's newest turns as an array for each column, without their text.

    `key` names a turn's cached vector. It is more than the id, since a new store uses ids again.
    """
    query = """
        SELECT id, session, position, epoch_ms(time) // 1000 AS second,
            (hash(id, session, position, time) >> 1)::BIGINT AS key
        FROM events
        WHERE source = 'user' AND NOT rewound AND id > ?
            AND time BETWEEN coalesce(?, TIMESTAMP '-infinity')
                AND coalesce(?, TIMESTAMP 'infinity')
        ORDER BY time DESC, id DESC LIMIT ?
    """
    return execute(db, query, after, since, until, limit).fetchnumpy()
