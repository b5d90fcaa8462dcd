"""Decide which drafts are new, by the hashes of all that was read before."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from consolidation.store.bulk import rows_as
from consolidation.store.database import Database
from consolidation.store.forgotten import forgotten_sessions
from consolidation.transcripts.log import Draft, digest

_session_digest = lru_cache(maxsize=256)(digest)


class Sieve:
    """Passes each event once, and none of a forgotten session."""

    def __init__(self, db: Database, drafts: Sequence[Draft]) -> None:
        self._db = db
        self._forgotten = forgotten_sessions(db)
        self._sessions: dict[int, int] = {}
        self._echoes: set[int] = set()
        self._banned: set[int] = set()
        self._tips: dict[int, int] = {}
        self._names: dict[int, str] | None = None
        self._rows: list[tuple[Draft, int, bool]] = []
        with rows_as(db, "asked", [(d.key, d.echo, d.thread or d.key) for d in drafts]):
            rows = db.execute(
                "WITH hashes AS (SELECT unnest([c0, c1, c2]) FROM asked) "
                "SELECT key, echo, session, tip FROM event_keys "
                "WHERE key IN (FROM hashes) OR echo IN (FROM hashes)"
            ).fetchall()
        for key, echo, session, tip in rows:
            self._remember(key, echo, session, tip)
            if session in self._forgotten:
                self._banned.add(echo)

    def new(self, drafts: Sequence[Draft]) -> list[Draft]:
        """The drafts to store, in order. Those with no session id are given one."""
        passed = []
        for run in _runs(drafts):
            first = run[0]
            if first.thread is not None:
                session, run = self._continued(run)
            elif self._is_known(first):
                continue
            else:
                session = _session_digest(first.session)
            for draft in run:
                tip = draft.thread is not None and draft is run[-1]
                self._remember(draft.key, draft.echo, session, tip)
                self._rows.append((draft, session, tip))
                replayed = draft.thread is None and draft.echo in self._banned
                if session not in self._forgotten and not replayed:
                    passed.append(draft)
        return passed

    def save(self) -> None:
        """Record the hashes, once the drafts that passed have their ids."""
        rows = [(d.key, d.echo, session, d.id, tip) for d, session, tip in self._rows]
        if rows:
            with rows_as(self._db, "fresh", rows):
                self._db.execute("INSERT INTO event_keys SELECT * FROM fresh")

    def _remember(self, key: int, echo: int, session: int, tip: bool) -> None:
        self._sessions[key] = session
        self._echoes.add(echo)
        if tip:
            self._tips[key] = session

    def _is_known(self, draft: Draft) -> bool:
        keys = self._sessions
        return draft.key in keys or draft.echo in keys or draft.key in self._echoes

    def _continued(self, run: list[Draft]) -> tuple[int, list[Draft]]:
        """The session of a conversation with no id, and the part of it that is new.

        It continues a stored one only if it holds all of that. Opening alike is not enough.
        """
        if run[-1].key in self._sessions:
            return 0, []
        start, session = 0, self._sessions.get(run[0].thread or 0)
        for place, draft in enumerate(run, 1):
            if draft.key in self._tips:
                start, session = place, self._tips[draft.key]
        if session is not None:
            run = [draft for draft in run[start:] if self._sessions.get(draft.key) != session]
        if session in self._forgotten:
            return session or 0, run
        name = self._name(session, run[-1])
        for draft in run:
            draft.session = name
        return digest(name), run

    def _name(self, session: int | None, last: Draft) -> str:
        if self._names is None:
            rows = self._db.execute("SELECT id FROM sessions").fetchall()
            self._names = {digest(name): name for (name,) in rows}
        if session is not None and session in self._names:
            return self._names[session]
        name = last.session
        if digest(name) in self._names or digest(name) in self._forgotten:
            name = f"{name}-{last.key & 0xFFFFFFFFFF:010x}"
        self._names[digest(name)] = name
        return name


def _runs(drafts: Sequence[Draft]) -> Iterator[list[Draft]]:
    """Each conversation with no id as one list, and each other draft alone."""
    run: list[Draft] = []
    for draft in drafts:
        if run and draft.thread != run[-1].key:
            yield run
            run = []
        run.append(draft)
    if run:
        yield run


def stored_calls(db: Database, keys: Collection[int]) -> dict[int, tuple[str, str]]:
    """The text and memory path of stored calls, by key."""
    if not keys:
        return {}
    rows = db.execute(
        "SELECT key, text, memory_path FROM event_keys JOIN events ON id = event "
        "WHERE key IN (SELECT unnest(?))",
        [list(keys)],
    ).fetchall()
    return {key: (text, path) for key, text, path in rows}


def mark_rewound(db: Database, rewound: dict[int, bool]) -> bool:
    """Take back or restore stored events, by key. Returns whether any was restored."""
    if not rewound:
        return False
    with rows_as(db, "marks", list(rewound.items())):
        changes = db.execute(
            "SELECT DISTINCT id, c1 FROM events JOIN event_keys ON id = event "
            "JOIN marks ON key = c0 WHERE rewound <> c1"
        ).fetchall()
    if changes:
        with rows_as(db, "turned", changes):
            db.execute("UPDATE events SET rewound = c1 FROM turned WHERE id = c0")
    return not all(taken_back for _, taken_back in changes)
