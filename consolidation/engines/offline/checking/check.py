"""Put each claim that is due to the checkout, the sessions and the other notes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from consolidation.changes import log
from consolidation.changes.model import DOUBTS, Verdict
from consolidation.checkout.repository import Commit
from consolidation.engines.offline.checking import project
from consolidation.engines.offline.checking.history import ClaimHistory
from consolidation.engines.offline.checking.sessions import LONGEST_CLAIM, SessionReader
from consolidation.engines.protocol import JudgedClaims, NoteToCheck
from consolidation.memory import Memory
from consolidation.memory.notes import Claim, Note
from consolidation.night_context import NightContext
from consolidation.store import claims, events
from consolidation.store.database import open_store
from consolidation.store.events import session_events, whole_sessions
from consolidation.text import cues
from consolidation.text.dates import dates_in
from consolidation.text.tokens import words
from consolidation.text.values import ValueSpan, topic, values_in
from consolidation.transcripts.events import WITNESSES, Event, Session
from consolidation.verify.findings import ClaimDate, Finding, Ground

SESSIONS_PER_NOTE = 20
"""The sessions that search picks for a new note, so that not all history is read again."""
EVENTS_PER_READ = 20_000
LEAD_IN = 12
"""The events before a session's new ones that are read again, as their context."""


def judge_claims(context: NightContext, due: Sequence[NoteToCheck]) -> Iterator[JudgedClaims]:
    """Yield one answer for all the claims."""
    findings = [*_from_project(context, due), *_from_sessions(context, due)]
    findings += _clashes(context.memory, due)
    with open_store(context.scope) as db:
        clock = events.clock(db)
    if clock:
        for item in due:
            for claim in item.claims:
                findings += _expired(claim, item.dates[claim.key], clock)
                findings += _relative_date(item.note, claim, item.dates[claim.key], clock)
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
        whole = cited
        if queries := [item.note.searchable for item in fresh]:
            found = context.events.find_many(
                queries, limit=SESSIONS_PER_NOTE, sources=WITNESSES, meaning=False
            )
            whole |= {match.event.session for matches in found for match in matches}
    wanted = [s for s in sessions if s.id in whole or s.last_event > seen]
    wanted.sort(key=lambda session: (session.started, session.id))
    return [(session, 0 if session.id in whole else seen) for session in wanted]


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


# What the notes show by themselves: a date has passed or drifted, or two notes disagree

WEEKS_OLD = timedelta(days=14)
"""The age at which "tomorrow" in a note is surely past."""
END_DATE_REACH = 30
"""The characters after "until" in which its date must stand."""
SUBJECT_WORDS = 3
"""The words that must stand before a value, to name what it is the value of."""


def _expired(claim: Claim, dated: ClaimDate, clock: datetime) -> Iterator[Finding]:
    """Find that it holds "until" a day that has passed. "It ends on that day" stays true."""
    text, until = claim.text, cues.UNTIL.search(claim.text, 0, LONGEST_CLAIM)
    if not until or cues.PAST.search(text) or dates_in(text[: until.start()]):
        return
    ends = dates_in(text[until.end() :][:END_DATE_REACH])
    if not ends or max(dates_in(text)).date() >= clock.date():
        return
    if dated.firm and dated.time.date() > ends[0].date():
        return  # It was history when it was written.
    reason = f"It held until {ends[0]:%Y-%m-%d}, and the newest session is later."
    new = None if cues.SECOND_CLAUSE.search(text) else ""
    yield Finding(claim, Verdict.OUTDATED, reason, (), new, Ground.EXPIRED)


def _relative_date(
    note: Note, claim: Claim, dated: ClaimDate, clock: datetime
) -> Iterator[Finding]:
    """Find a word such as "tomorrow", weeks later, in a note that gives no date to count from."""
    word = cues.RELATIVE_DAY.search(claim.text, 0, LONGEST_CLAIM)
    if not word or clock - dated.time <= WEEKS_OLD or cues.HABIT.search(claim.text):
        return
    if _is_undated_prose(note) and not note.instruction and not dates_in(note.text):
        reason = f"It says “{word[0]}”, but was written by {dated.time:%Y-%m-%d}, weeks ago."
        yield Finding(claim, Verdict.DISPUTED, reason, ground=Ground.RELATIVE_DATE)


def _clashes(memory: Memory, due: Sequence[NoteToCheck]) -> Iterator[Finding]:
    """Yield each new claim that is the same as one other note's, but for one value."""
    new = {key for item in due for key in item.new}
    alike: dict[tuple[object, ...], list[tuple[Note, Claim, ValueSpan]]] = defaultdict(list)
    for note in filter(_is_undated_prose, memory.notes if new else ()):
        for claim in note.body_claims:
            for value in _measures(claim.text):
                frame = words(claim.text[: value.start]), words(claim.text[value.end :])
                alike[value.kind, *map(tuple, frame)].append((note, claim, value))
    for pair in (group for group in alike.values() if len(group) == 2):
        pair.sort(key=lambda entry: entry[1].key not in new)
        (note, claim, value), (other, _, theirs) = pair
        if claim.key in new and not value.equals(theirs) and _share_a_subject(note, other, claim):
            reason = (
                f"It gives {value.text}, where {other.path} gives {theirs.text} for the same thing."
            )
            yield Finding(claim, Verdict.DISPUTED, reason, ground=Ground.CLASH, related=(other,))


def _is_undated_prose(note: Note) -> bool:
    return not note.dated and "```" not in note.text


def _measures(claim: str) -> Iterator[ValueSpan]:
    """Yield the numbers, times, dates and versions that a claim gives to a named subject."""
    if len(claim) > LONGEST_CLAIM or cues.PAST.search(claim) or cues.PRONOUN.match(claim):
        return
    for value in values_in(claim):
        subject = claim[: value.start]
        is_measure = value.kind in ("number", "time", "date", "version")
        if is_measure and topic(subject) and len(words(subject)) >= SUBJECT_WORDS:
            yield value


def _share_a_subject(note: Note, other: Note, claim: Claim) -> bool:
    """Whether two notes are about one thing. Under "Staging" and "Production", they are not."""
    if note.path == other.path:
        return note.id != other.id and note.headings == other.headings
    if not (note.is_file and other.is_file):
        return note.headings[-1:] == other.headings[-1:] and bool(note.headings)
    ours, theirs = ({value.key for value in values_in(each.title)} for each in (note, other))
    is_named = topic(claim.text) & topic(f"{note.title} {other.title} {note.description}")
    return claim in note.body_claims[:1] and ours == theirs and bool(is_named)
