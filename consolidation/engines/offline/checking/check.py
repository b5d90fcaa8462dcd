"""Put each claim that is due to the checkout, the sessions and the other notes."""

from collections.abc import Iterator, Sequence

from consolidation.changes import log
from consolidation.changes.model import DOUBTS
from consolidation.checkout.repository import Commit
from consolidation.engines.offline.checking import notes, project
from consolidation.engines.offline.checking.history import ClaimHistory
from consolidation.engines.offline.checking.sessions import SessionReader
from consolidation.engines.protocol import JudgedClaims, NoteToCheck
from consolidation.memory.notes import Claim
from consolidation.night_context import NightContext
from consolidation.store import claims, events
from consolidation.store.database import open_store
from consolidation.store.events import session_events, whole_sessions
from consolidation.transcripts.events import WITNESSES, Event, Session
from consolidation.verify.findings import Finding

SESSIONS_PER_NOTE = 20
"""The sessions that search picks for a new note, so that not all history is read again."""
EVENTS_PER_READ = 20_000
LEAD_IN = 12
"""The events before a session's new ones that are read again, as their context."""


def check(context: NightContext, due: Sequence[NoteToCheck]) -> Iterator[JudgedClaims]:
    """Yield one answer for all the claims."""
    findings = [*_from_project(context, due), *_from_sessions(context, due)]
    findings += notes.clashes(context.memory, due)
    with open_store(context.scope) as db:
        if clock := events.clock(db):
            findings += notes.outlived(due, clock)
    yield JudgedClaims(tuple(claim for item in due for claim in item.claims), tuple(findings), {})


def _from_project(context: NightContext, due: Sequence[NoteToCheck]) -> Iterator[Finding]:
    checkout, root = context.inspector.checkout, context.memory.layout.root
    dates = {key: dated for item in due for key, dated in item.dates.items()}

    def predates(claim: Claim, said: str, commit: Commit) -> bool:
        held = checkout.held_before((root / claim.path).resolve(), said, commit)
        return dates[claim.key].yields_to(commit) if held is None else held

    asked = [(item.note, claim) for item in due for claim in item.claims]
    for claim, found in project.mismatches(context.inspector, asked, predates):
        yield project.finding(claim, found)


def _from_sessions(context: NightContext, due: Sequence[NoteToCheck]) -> Iterator[Finding]:
    dates = {claim.key: item.dates[claim.key] for item in due for claim in item.claims}
    every = ((note, claim) for note in context.memory.notes for claim in note.claims)
    histories = [ClaimHistory(note, claim, dates.get(claim.key)) for note, claim in every]
    reader = SessionReader(histories, has_checkout=bool(context.inspector.checkout))
    for session, after in _read(context, _sessions_to_read(context, due)):
        reader.read(session, after)
    with open_store(context.scope) as db:
        for history in (history for history in histories if history.dated):
            last = history.doubt or next(reversed(history.edits), None)
            confirmed = last and claims.last_confirmed(db, history.claim.key)
            # A session that was ingested late yields to a later confirmation.
            if not (last and confirmed and last.event.time < confirmed):
                yield from history.findings()


def _sessions_to_read(
    context: NightContext, due: Sequence[NoteToCheck]
) -> list[tuple[Session, int]]:
    """Return the sessions to read, oldest first, each with the id up to which it has been read.

    Those behind a pending proposal are read again, so that tonight's evidence can follow it up.
    """
    since = context.scope.options.since
    with open_store(context.scope) as db:
        sessions = [s for s in events.sessions(db) if not since or s.ended.date() >= since]
        cited = {item.session for change in log.pending(db, DOUBTS) for item in change.evidence}
    fresh = [item for item in due if not item.seen]
    seen = min((item.seen for item in due if item.seen), default=0)
    whole = {session.id for session in sessions}
    if seen and len(sessions) > SESSIONS_PER_NOTE * len(fresh):
        whole = cited | (_bearing_on(context, fresh) if fresh else set())
    wanted = [s for s in sessions if s.id in whole or s.last_event > seen]
    wanted.sort(key=lambda session: (session.started, session.id))
    return [(session, 0 if session.id in whole else seen) for session in wanted]


def _bearing_on(context: NightContext, due: Sequence[NoteToCheck]) -> set[str]:
    """Return the ids of the sessions that a search by keywords finds for these notes."""
    queries = [item.note.searchable for item in due]
    found = context.events.find_many(
        queries, limit=SESSIONS_PER_NOTE, sources=WITNESSES, meaning=False
    )
    return {match.event.session for matches in found for match in matches}


def _read(
    context: NightContext, chosen: list[tuple[Session, int]]
) -> Iterator[tuple[list[Event], int]]:
    """Yield each session's events, and hold the store for only one batch at a time (rule 11)."""
    start = 0
    while start < len(chosen):
        end, size = start, 0
        while end < len(chosen) and size < EVENTS_PER_READ:
            size, end = size + chosen[end][0].events, end + 1
        batch = chosen[start:end]
        with open_store(context.scope) as db:
            read = whole_sessions(db, [session.id for session, after in batch if not after])
            read |= {s.id: session_events(db, s.id, after, LEAD_IN) for s, after in batch if after}
        yield from ((read.get(session.id, []), after) for session, after in batch)
        context.tally.progress("Checking", end, len(chosen))
        start = end
