"""Decide which events are new, from the keys of all that were read before.

`transcripts/keys.py` explains an event's key and echo. The keys outlive the events, so an event
that was deleted does not come back when its file is read again.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from consolidation.store.bulk import as_table
from consolidation.store.database import Database
from consolidation.store.erasing import forgotten_sessions
from consolidation.transcripts.batch import NewEvent
from consolidation.transcripts.keys import hash64


class Deduplicator:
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
        new, hash_of = [], cache(hash64)
        for chain in _chains(self._events):
            first, is_anonymous = chain[0], chain[0].thread is not None
            if is_anonymous:
                session, chain = self._new_part(chain)
            elif self._is_known(first):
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

    def _is_known(self, event: NewEvent) -> bool:
        keys = self._sessions
        return event.key in keys or event.echo in keys or event.key in self._echoes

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
