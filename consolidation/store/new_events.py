"""Store the events of a batch that are new, and keep their sessions' rows up to date.

An event is new if its key and echo are unknown; `transcripts/batch.py` explains both. The keys
outlive the events, so an event that was deleted does not come back when its file is read again.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from operator import attrgetter

from consolidation.store.database import Database
from consolidation.store.erasing import (
    forget_session,
    forgotten_sessions,
    is_forgotten,
    text_filter,
)
from consolidation.store.rows import as_table
from consolidation.transcripts.batch import (
    EventBatch,
    NewEvent,
    hash64,
    mask_events,
    shorten_events,
)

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
    deduplicator = _Deduplicator(db, batch.events)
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
    query = "SELECT key, text, memory_path FROM event_keys JOIN events ON id = event"
    keys = list({result.call_key for result in results})
    rows = db.execute(f"{query} WHERE key IN (SELECT unnest(?))", [keys]).fetchall()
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


class _Deduplicator:
    """Picks the new events of one batch. It knows each session by the hash of its id."""

    def __init__(self, db: Database, events: Sequence[NewEvent]) -> None:
        self._db, self._events = db, events
        self._forgotten = forgotten_sessions(db)
        asked = [(event.key, event.echo, event.thread or event.key) for event in events]
        with as_table(db, "asked", "key, echo, thread", asked):
            rows = db.execute(
                "WITH hashes AS (SELECT unnest([key, echo, thread]) FROM asked) "
                "SELECT key, echo, session, tip FROM event_keys "
                "WHERE key IN (FROM hashes) OR echo IN (FROM hashes)"
            ).fetchall()
        self._sessions = {key: session for key, _, session, _ in rows}
        """The session of each known key."""
        self._tips = {key: session for key, _, session, tip in rows if tip}
        """The same, for the keys at which a conversation with no id once ended."""
        self._echoes = {echo for _, echo, _, _ in rows}
        self._forgotten_echoes = {e for _, e, session, _ in rows if session in self._forgotten}
        self._unsaved: list[tuple[NewEvent, int, bool]] = []

    def new_events(self) -> list[NewEvent]:
        """Return the events to store, in order. A conversation with no id is given a session."""
        new, known, hash_of = [], self._sessions, cache(hash64)
        for chain in _chains(self._events):
            first, is_anonymous = chain[0], chain[0].thread is not None
            if is_anonymous:
                session, chain = self._new_part(chain)
            elif first.key in known or first.echo in known or first.key in self._echoes:
                continue
            else:
                session = hash_of(first.session)
            for event in chain:
                self._remember(event, session, tip=is_anonymous and event is chain[-1])
                replays_forgotten = not is_anonymous and event.echo in self._forgotten_echoes
                if session not in self._forgotten and not replays_forgotten:
                    new.append(event)
        return new

    def save_keys(self) -> None:
        """Record the new keys. Call it once the stored events have their ids."""
        if rows := [(e.key, e.echo, session, e.id, tip) for e, session, tip in self._unsaved]:
            with as_table(self._db, "fresh", "key, echo, session, event, tip", rows):
                self._db.execute("INSERT INTO event_keys BY NAME FROM fresh")

    def _remember(self, event: NewEvent, session: int, *, tip: bool) -> None:
        self._unsaved.append((event, session, tip))
        self._sessions[event.key] = session
        self._echoes.add(event.echo)
        if tip:
            self._tips[event.key] = session

    def _new_part(self, chain: list[NewEvent]) -> tuple[int, list[NewEvent]]:
        """Return the session of a conversation with no id, and the part of it that is new.

        It continues a stored conversation only if it holds all of that. Many merely open alike.
        """
        if chain[-1].key in self._sessions:
            return 0, []
        start, session = 0, self._sessions.get(chain[0].thread or 0)
        for place, event in enumerate(chain, 1):
            if event.key in self._tips:
                start, session = place, self._tips[event.key]
        if session is not None:
            chain = [event for event in chain[start:] if self._sessions.get(event.key) != session]
        if session in self._forgotten:
            return session or 0, chain
        name = self._names.get(session) or self._unused_name(chain[-1])
        for event in chain:
            event.session = name
        return hash64(name), chain

    def _unused_name(self, last: NewEvent) -> str:
        """Name a new conversation for its file, with a suffix if that name is taken."""
        name = last.session
        if hash64(name) in self._names or hash64(name) in self._forgotten:
            name = f"{name}-{last.key & 0xFFFFFFFFFF:010x}"
        self._names[hash64(name)] = name
        return name

    @cached_property
    def _names(self) -> dict[int | None, str]:
        """The id of each session, by its hash."""
        rows = self._db.execute("SELECT id FROM sessions").fetchall()
        return {hash64(name): name for (name,) in rows}


def _chains(events: Sequence[NewEvent]) -> Iterator[list[NewEvent]]:
    """Yield each conversation with no id as one list, and each other event as a list of one."""
    chain: list[NewEvent] = []
    for event in events:
        if chain and event.thread != chain[-1].key:
            yield chain
            chain = []
        chain.append(event)
    if chain:
        yield chain
