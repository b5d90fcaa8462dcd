"""Learn: propose notes from each new session, and answers to what sessions keep rediscovering."""

from collections.abc import Iterator, Sequence

from consolidation.changes import edits, log
from consolidation.changes.model import Change, Draft, Kind, Status
from consolidation.engines import recurrences
from consolidation.engines.masked_texts import nearby_instructions
from consolidation.engines.protocol import Engine, UnreadSession
from consolidation.memory.compose import free_path, note_file, slug, takes_new_notes
from consolidation.night_context import NightContext
from consolidation.stages.proposing import propose
from consolidation.store import claims, events, learning
from consolidation.store.database import Database, open_store, transaction
from consolidation.text.hashing import digest
from consolidation.text.sentences import first_sentence
from consolidation.text.tokens import GENERIC_TERMS, is_reordered, jaccard, literals, terms
from consolidation.text.wordlists import NEGATIONS
from consolidation.verify.findings import NewNote
from consolidation.verify.new_notes import verify_new_note
from consolidation.verify.refusals import Refused, record_refusal
from consolidation.verify.relevance import is_noted


def learn(context: NightContext, engine: Engine) -> list[Change]:
    """Run the stage, and return the new notes that it proposes."""
    return [*_read_sessions(context, engine), *_answer_recurrences(context, engine)]


def _read_sessions(context: NightContext, engine: Engine) -> list[Change]:
    name = context.scope.options.engine
    with open_store(context.scope) as db:
        unread = list(_unread(context, db))
    results = list(engine.learn(unread)) if unread else []
    if context.focus.dry_run or not results:
        return []
    # A session that is read late, after a fault, reopens the claims that it bears on.
    reopened = {
        claim.key: result.seen - 1
        for result in sorted(results, key=lambda result: -result.seen)
        for note in filter(None, map(context.memory.by_id.get, result.bears_on))
        for claim in note.claims
    }
    with open_store(context.scope) as db, transaction(db):
        learning.set_read_marks(db, name, {r.session: (r.seen, r.summary) for r in results})
        learning.add_ties(db, {(note, r.session, r.seen) for r in results for note in r.bears_on})
        claims.lower_marks(db, name, reopened)
        notes = [(note, "") for result in results for note in result.notes]
        return propose(context, list(_drafts(context, db, notes)))


def _unread(context: NightContext, db: Database) -> Iterator[UnreadSession]:
    options = context.scope.options
    read = {} if context.focus.again else learning.read_marks(db, options.engine)
    for session in events.sessions(db):
        seen, summary = read.get(session.id, (0, ""))
        is_skipped = options.since and session.ended.date() < options.since
        if seen < session.last_event and not is_skipped:
            yield UnreadSession(session, seen, summary)


def _answer_recurrences(context: NightContext, engine: Engine) -> list[Change]:
    """Propose answers to recurring errors, questions and searches.

    What the engine passes over tonight waits until it occurs again, so no backlog builds up.
    """
    name = context.scope.options.engine
    with open_store(context.scope) as db:
        newest = events.newest_event_id(db)
        if newest <= learning.occurrence_mark(db, name) and not context.focus.again:
            return []
    due = recurrences.due(context, name) if takes_new_notes(context.memory.layout) else []
    answers = engine.answer(due) if due else []
    if context.focus.dry_run or answers is None:
        return []
    asked = {key: len(a.recurrence.events) for a in answers for key in a.recurrence.keys}
    notes = [(a.note, a.recurrence.keys[0]) for a in answers if a.note]
    with open_store(context.scope) as db, transaction(db):
        learning.set_occurrence_mark(db, name, newest)
        learning.add_asked(db, name, asked, newest)
        return propose(context, list(_drafts(context, db, notes))) if notes else []


def _drafts(
    context: NightContext, db: Database, notes: Sequence[tuple[NewNote, str]]
) -> Iterator[Draft]:
    """Yield a change for each note that is new and passes the verifier.

    Each note comes with the key of the recurring subject that it answers, or with "".
    """
    if not notes or not takes_new_notes(layout := context.memory.layout):
        return
    pending = log.pending(db, [Kind.ADD])
    taken = {edit.path for change in pending for edit in change.edits}
    known = _Known(context, db, pending, are_answers=any(subject for _, subject in notes))
    for note, subject in notes:
        if known.has(note.text):
            continue
        path = free_path(context.memory, note.title, taken)
        try:
            evidence = verify_new_note(context, db, note, is_answer=bool(subject))
        except Refused as refusal:
            record_refusal(context, db, path, refusal, note.text)
            continue
        taken.add(path)
        known.add(note.text)
        summary, written = first_sentence(note.text), max(item.time for item in evidence)
        text = note_file(layout, slug(note.title), summary, note.text, note.type, written)
        slot = recurrences.SLOT + subject if subject else f"add:{digest(*sorted(terms(note.text)))}"
        yield Draft(
            kind=Kind.ADD,
            slot=slot,
            reason=note.reason,
            notes=(path,),
            edits=(edits.create(path, text),),
            evidence=evidence,
        )


class _Known:
    """What a new note must not repeat: the notes, the instruction files and other proposals."""

    def __init__(
        self, context: NightContext, db: Database, pending: Sequence[Change], *, are_answers: bool
    ) -> None:
        self._are_answers = are_answers
        self._notes = [(note, terms(note.searchable)) for note in context.memory.notes]
        self._written = [terms(edit.new or "") for change in pending for edit in change.edits]
        self._written += map(terms, nearby_instructions(context.scope))
        self._proposed: list[set[str]] = []
        self._answer_literals: list[set[str]] = []
        if are_answers:  # A rejection is remembered by subject, but another may lead to that note.
            for change in log.in_slots(db, (Status.REJECTED, Status.UNDONE), [], "add:"):
                bodies = ((edit.new or "").rpartition("---\n")[2] for edit in change.edits)
                self._proposed += (terms(body) - GENERIC_TERMS for body in bodies)

    def add(self, text: str) -> None:
        self._proposed.append(terms(text) - GENERIC_TERMS)
        if self._are_answers:
            self._answer_literals.append(literals(text))

    def has(self, text: str) -> bool:
        said, named = terms(text) - GENERIC_TERMS, literals(text)
        if any(said <= other for other in self._written):
            return True
        if any(said <= other or _is_alike(said, other) for other in self._proposed):
            return True
        # Two subjects can have one answer, in other words about the same files and names.
        shared = max((len(named & other) for other in self._answer_literals), default=0)
        if len(named) > 2 and 3 * shared >= 2 * len(named):
            return True
        # If the text changes what a note says, check corrects that note. A few words may stand in
        # a note by chance, so they must be in its order.
        alike = (note for note, noted in self._notes if said <= noted or is_noted(text, note))
        return any(len(said) > 3 or not is_reordered(text, note.text) for note in alike)


def _is_alike(said: set[str], other: set[str]) -> bool:
    """Whether two notes have nearly the same terms, as those of parallel requests often do."""
    differs = any(term in NEGATIONS or not term.isalpha() for term in said ^ other)
    return len(said) > 7 and jaccard(said, other) >= 0.75 and not differs
