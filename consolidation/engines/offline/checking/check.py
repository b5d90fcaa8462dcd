"""Choose the sessions to read, read each once, and report on every claim that is due."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from consolidation.changes import log
from consolidation.changes.model import DOUBTS, Change, Revision
from consolidation.engines.desk import Desk
from consolidation.engines.offline import renames
from consolidation.engines.offline.checking import standing
from consolidation.engines.offline.checking.beliefs import Belief, Topics
from consolidation.engines.offline.checking.reading import Reader
from consolidation.engines.offline.checking.signs import Sign, level
from consolidation.engines.protocol import Checked, Due, Finding, Quote
from consolidation.store import claims, events
from consolidation.store.database import open_store
from consolidation.store.reading import recent_events, whole_sessions
from consolidation.transcripts.events import WITNESSES, Event, EventKind, Session

SESSIONS_PER_NOTE = 20
"""A few new notes are not worth reading all history again. Search picks this many for each."""
EVENTS_PER_READ = 20_000
LEAD_IN = 12
"""Events that were read before are read again this far back, as context for the new ones."""


def check(desk: Desk, due: Sequence[Due]) -> Iterator[Checked]:
    reader = Reader(desk.scope, Topics(desk.memory.notes, due))
    with open_store(desk.scope) as db:
        sessions, clock = events.sessions(db), events.clock(db)
        pending = log.pending(db, DOUBTS)
    for change in pending:
        _resume(reader, change)
    for session, after in _read(desk, _chosen(desk, due, sessions)):
        reader.read(session, after)
    findings = [*_findings(desk, reader), *standing.expired(due, clock)]
    findings += standing.unattested(desk, due)
    findings += renames.findings(desk.inspector, due)
    yield Checked(tuple(claim for item in due for claim in item.claims), tuple(findings), {})


def _chosen(desk: Desk, due: Sequence[Due], sessions: list[Session]) -> list[tuple[Session, int]]:
    """The sessions to read, oldest first, each with the id up to which it has been read."""
    since = desk.scope.options.since
    sessions = [s for s in sessions if not since or s.ended.date() >= since]
    fresh = [item for item in due if not item.seen]
    seen = min((item.seen for item in due if item.seen), default=0)
    whole = {session.id for session in sessions}
    if seen and len(sessions) > SESSIONS_PER_NOTE * len(fresh):
        whole = _bearing_on(desk, fresh) if fresh else set()
    wanted = [s for s in sessions if s.id in whole or s.last_event > seen]
    wanted.sort(key=lambda session: (session.started, session.id))
    return [(session, 0 if session.id in whole else seen) for session in wanted]


def _bearing_on(desk: Desk, due: Sequence[Due]) -> set[str]:
    queries = [item.note.searchable for item in due]
    found = desk.events.find_many(
        queries, limit=SESSIONS_PER_NOTE, sources=WITNESSES, meaning=False
    )
    return {match.event.session for matches in found for match in matches}


def _read(desk: Desk, chosen: list[tuple[Session, int]]) -> Iterator[tuple[list[Event], int]]:
    """Each session's events. The store is held for one batch at a time."""
    start = 0
    while start < len(chosen):
        end, size = start, 0
        while end < len(chosen) and size < EVENTS_PER_READ:
            size, end = size + chosen[end][0].events, end + 1
        batch = chosen[start:end]
        with open_store(desk.scope) as db:
            read = whole_sessions(db, [session.id for session, after in batch if not after])
            read |= {s.id: recent_events(db, s.id, after, LEAD_IN) for s, after in batch if after}
        yield from ((read.get(session.id, []), after) for session, after in batch)
        desk.tally.progress("Checking", start := end, len(chosen))


def _resume(reader: Reader, change: Change) -> None:
    """Start from what an earlier night proposed, so that tonight's evidence can follow it up."""
    if not change.evidence:
        return
    last = change.evidence[-1]
    event = Event(
        last.event, last.session, last.position, last.time, last.source, EventKind.MESSAGE, ""
    )
    quotes = tuple(Quote(item.event, item.quote) for item in change.evidence)
    for revision in change.revisions:
        for belief in reader.topics.due_in(revision.path):
            if belief.claim.key == revision.claim:
                says = level(revision.new is not None)
                sign = _with_swap(
                    belief, Sign(belief, says, event, quotes, change.reason), revision
                )
                trail = reader.trail(belief)
                trail.pending = trail.doubts[sign.old] = sign
                if sign.old:
                    reader.topics.follow(belief, sign.old, sign.new)


def _with_swap(belief: Belief, sign: Sign, revision: Revision) -> Sign:
    """Recover which value a pending rewrite replaces, and by what."""
    if not revision.new:
        return sign
    for value in (*belief.commands, *belief.values):
        before, after = (" ".join(f"|{part}|".split())[1:-1] for part in belief.around(value))
        if revision.new.startswith(before) and revision.new.endswith(after):
            new = revision.new[len(before) : len(revision.new) - len(after)]
            return replace(sign, old=value, new=new)
    return replace(sign, says=level(False))


def _findings(desk: Desk, reader: Reader) -> Iterator[Finding]:
    """A doubt from a session that was ingested late yields to a later confirmation."""
    if doubted := [trail for trail in reader.trails.values() if trail.doubts or trail.hint]:
        with open_store(desk.scope) as db:
            confirmed = claims.support(db)
        for trail in doubted:
            for support in confirmed.get(trail.belief.claim.key, ())[-1:]:
                trail.doubts = {k: d for k, d in trail.doubts.items() if d.time >= support.time}
                if trail.hint and trail.hint.time < support.time:
                    trail.hint = None
    return reader.findings()
