"""Pick the claims that are due to be judged, so that a quiet night judges none (rule 10)."""

from collections.abc import Sequence

from consolidation.engines.past_verdicts import PastVerdicts, past_verdicts
from consolidation.engines.protocol import NoteToCheck
from consolidation.memory.marks import is_ignored
from consolidation.memory.notes import Note
from consolidation.night_context import NightContext
from consolidation.stages.check.dating import ClaimDates, date_claims
from consolidation.store import claims, events, learning
from consolidation.store.database import Database, open_store, transaction


def due_notes(
    context: NightContext, notes: Sequence[Note], judge: str, newest: int, *, again: bool
) -> list[NoteToCheck]:
    """Return the notes with claims that have not met the newest event, judge or checkout."""
    memory, engine = context.memory, context.scope.options.engine
    with open_store(context.scope) as db:
        if not context.focus.dry_run:
            _make_up_for_since(context, db)
        records, dates, ties = date_claims(db, memory), ClaimDates(db), learning.ties(db)
    keys = {
        claim.key
        for note in notes
        for claim in note.claims
        if not is_ignored(claim, memory.documents[claim.path].text)
    }
    past = PastVerdicts({}, {}, set()) if again else past_verdicts(context, engine, judge, keys)
    behind = {key for key in keys if past.marks.get(key, -1) < newest} | past.changed
    due = []
    for note in notes:
        if own := frozenset(claim.key for claim in note.claims if claim.key in behind):
            seen = min(past.marks.get(key, 0) for key in own)
            due.append(
                NoteToCheck(
                    note,
                    tuple(claim for claim in note.claims if claim.key in own),
                    seen,
                    dates={claim.key: dates.dated(records[claim.key]) for claim in note.claims},
                    ties=tuple(s for s, mark in ties.get(note.id, {}).items() if mark > seen),
                    new=frozenset(key for key in own if key not in past.marks),
                    changed=own & past.changed,
                    lookups={key: past.lookups(key) for key in own if key in past.bases},
                )
            )
    return due


def _make_up_for_since(context: NightContext, db: Database) -> None:
    """Reopen the claims for sessions that an earlier `since` skipped, and record tonight's."""
    options, present = context.scope.options, context.memory.claims.keys()
    with transaction(db):
        if (mark := claims.take_skipped(db, options.engine, options.since)) is not None:
            claims.lower_marks(db, options.engine, dict.fromkeys(present, mark))
        if options.since:
            marks = claims.marks(db, options.engine)
            lowest = min((marks.get(key, 0) for key in present), default=0)
            older = (s for s in events.sessions(db) if s.ended.date() < options.since)
            if any(session.last_event > lowest for session in older):
                claims.add_skipped(db, options.engine, options.since, lowest)
