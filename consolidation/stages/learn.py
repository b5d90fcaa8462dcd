"""Learn: propose notes from each new session, and answers to what sessions keep rediscovering."""

import re
from collections.abc import Iterator, Sequence

from consolidation.changes import edits, log
from consolidation.changes.edits import paths_of
from consolidation.changes.model import Change, Draft, Kind, Status
from consolidation.engines import recurrences
from consolidation.engines.instructions import nearby_instructions
from consolidation.engines.protocol import Engine, LearnResult, NewNote, Unread
from consolidation.memory.compose import free_path, note_file, slug, takes_new_notes
from consolidation.night_context import NightContext
from consolidation.stages.proposing import propose
from consolidation.store import claims, events, lessons, occurrences
from consolidation.store.database import Database, open_store, transaction
from consolidation.text.words import (
    FRAMING,
    NEGATIONS,
    digest,
    first_sentence,
    is_reordered,
    literals,
    terms,
)
from consolidation.transcripts.redaction import MASK
from consolidation.verify import authority, relevance
from consolidation.verify.checkout import hear_checkout, require_default_branch
from consolidation.verify.evidence import CitedEvent, VerifiedEvidence, verify_quotes
from consolidation.verify.quotes import Refused, record_refusal
from consolidation.verify.values import invented

LONGEST_NOTE = 800
_NOT_A_NOTE = re.compile(r"<!--|^---|!\[|<(?:script|img|iframe)|[\x00-\x08\x0b-\x1f\x7f]", re.M)


def learn(context: NightContext, engine: Engine) -> list[Change]:
    return [*_read_sessions(context, engine), *_answer_ahead(context, engine)]


def _read_sessions(context: NightContext, engine: Engine) -> list[Change]:
    options = context.scope.options
    with open_store(context.scope) as db:
        unread = list(_unread(context, db))
    learned = list(engine.learn(unread)) if unread else []
    if context.focus.dry_run or not learned:
        return []
    with open_store(context.scope) as db, transaction(db):
        lessons.set_read_marks(
            db, options.engine, {x.session: (x.seen, x.summary) for x in learned}
        )
        lessons.add_ties(db, {(note, x.session, x.seen) for x in learned for note in x.bears_on})
        claims.lower_marks(db, options.engine, _tied_claims(context, learned))
        notes = [(note, "") for lesson in learned for note in lesson.notes]
        return propose(context, list(_drafts(context, db, notes)))


def _answer_ahead(context: NightContext, engine: Engine) -> list[Change]:
    """What the engine passes over tonight waits until it occurs again, so no backlog builds up."""
    name = context.scope.options.engine
    with open_store(context.scope) as db:
        newest = events.newest_event_id(db)
        if newest <= occurrences.mark(db, name) and not context.focus.again:
            return []
    due = recurrences.due(context, name) if takes_new_notes(context.memory.layout) else []
    answers = engine.answer(due) if due else []
    if context.focus.dry_run or answers is None:
        return []
    asked = {key: len(a.recurrence.events) for a in answers for key in a.recurrence.keys}
    notes = [(a.note, a.recurrence.keys[0]) for a in answers if a.note]
    with open_store(context.scope) as db, transaction(db):
        occurrences.set_mark(db, name, newest)
        occurrences.add_asked(db, name, asked, newest)
        return propose(context, list(_drafts(context, db, notes))) if notes else []


def _unread(context: NightContext, db: Database) -> Iterator[Unread]:
    options = context.scope.options
    read = {} if context.focus.again else lessons.read_marks(db, options.engine)
    for session in events.sessions(db):
        seen, summary = read.get(session.id, (0, ""))
        if seen < session.last_event and not (
            options.since and session.ended.date() < options.since
        ):
            yield Unread(session, seen, summary)


def _tied_claims(context: NightContext, learned: Sequence[LearnResult]) -> dict[str, int]:
    """A session that is read late, after a fault, reopens what was judged without its ties."""
    return {
        claim.key: lesson.seen - 1
        for lesson in sorted(learned, key=lambda lesson: -lesson.seen)
        for note in filter(None, map(context.memory.by_id.get, lesson.bears_on))
        for claim in note.claims
    }


def _drafts(
    context: NightContext, db: Database, notes: Sequence[tuple[NewNote, str]]
) -> Iterator[Draft]:
    """Each note comes with the key of the recurring subject that it answers, if there is one."""
    if not notes or not takes_new_notes(context.memory.layout):
        return
    waiting = log.pending(db, [Kind.ADD])
    taken = {path for change in waiting for path in paths_of(change.edits)}
    noted = [(old, terms(old.searchable)) for old in context.memory.notes]
    held = [terms(edit.new or "") for change in waiting for edit in change.edits]
    held += map(terms, nearby_instructions(context.scope))
    tonight: list[set[str]] = []
    named_tonight: list[set[str]] = []
    declined = _declined(db) if any(subject for _, subject in notes) else []
    for note, subject in notes:
        said = terms(note.text) - FRAMING
        if any(said <= known for known in held) or any(_is_alike(said, t) for t in tonight):
            continue
        # Two subjects can have one answer, in other words about the same files and names.
        named = literals(note.text) if subject else set()
        if len(named) > 2 and any(3 * len(named & n) >= 2 * len(named) for n in named_tonight):
            continue
        if any(said <= old or _is_alike(said, old) for old in declined):
            continue
        alike = (old for old, known in noted if said <= known or relevance.is_noted(note.text, old))
        # So few words may stand in a note by chance.
        if any(len(said) > 3 or not is_reordered(note.text, old.text) for old in alike):
            continue  # If it changes what that note says, check corrects the note.
        path = free_path(context.memory, note.title, taken)
        try:
            yield _draft(context, db, note, path, subject)
        except Refused as refusal:
            record_refusal(context, db, path, refusal, note.text)
        else:
            taken.add(path)
            held.append(terms(note.text))
            tonight.append(said)
            named_tonight.append(named)


def _declined(db: Database) -> list[set[str]]:
    """The terms of each new note that was rejected or undone. Another subject may lead to it."""
    changes = log.in_slots(db, (Status.REJECTED, Status.UNDONE), [], "add:")
    files = (edit.new or "" for change in changes for edit in change.edits)
    return [terms(text.rpartition("---\n")[2]) - FRAMING for text in files]


def _is_alike(said: set[str], other: set[str]) -> bool:
    """Requests that run side by side can each propose one note, in nearly the same words."""
    differ = (word for word in said ^ other if word in NEGATIONS or not word.isalpha())
    return len(said) > 7 and 4 * len(said & other) >= 3 * len(said | other) and not any(differ)


def _draft(context: NightContext, db: Database, note: NewNote, path: str, subject: str) -> Draft:
    testimony = verify_quotes(db, note.quotes)
    if note.lines:
        testimony += hear_checkout(context.inspector, note.lines)
        require_default_branch(context.inspector, testimony.witnesses)
    _require_grounds(context, note, testimony)
    if subject:
        _require_recurrence(note, testimony)
    evidence = testimony.evidence
    written = max(item.time for item in evidence)
    summary = first_sentence(note.text)
    text = note_file(
        context.memory.layout, slug(note.title), summary, note.text, note.type, written
    )
    return Draft(
        kind=Kind.ADD,
        slot=recurrences.SLOT + subject if subject else f"add:{digest(*sorted(terms(note.text)))}",
        reason=note.reason,
        notes=(path,),
        edits=(edits.create(path, text),),
        evidence=evidence,
    )


def _require_grounds(context: NightContext, note: NewNote, testimony: VerifiedEvidence) -> None:
    witnesses = testimony.witnesses
    if not witnesses:
        raise Refused("neither the user nor a tool is quoted")
    if len(note.text) > LONGEST_NOTE or _NOT_A_NOTE.search(note.text) or MASK in note.text:
        raise Refused("the note is too long, or holds markup or a secret")
    said, times = [w.said for w in witnesses], [w.time for w in witnesses]
    if invented(note.text, said, times) or invented(note.title.lower(), said, times):
        raise Refused("the note has a value that is not in its evidence")
    if not _draws_on(note, witnesses):
        raise Refused("the note is mostly not from its evidence")
    personal = note.type in ("user", "feedback") or authority.is_preference(note.text)
    by_user = [witness for witness in witnesses if witness.is_user]
    observed = [w for w in witnesses if not w.is_user and not authority.gives_orders(w.quoted)]
    if personal and not _draws_on(note, by_user):
        raise Refused("a rule or preference needs the user's own words")
    if not _draws_on(note, [*by_user, *observed]):
        raise Refused("an instruction in a tool's output is not the user's")
    customer = context.scope.options.user == "customer"
    spoken = " ".join(witness.quoted for witness in by_user)
    is_policy = customer and authority.is_policy(note.text, note.type, spoken)
    if is_policy and not _draws_on(note, observed):
        raise Refused("a customer's words establish no policy or entitlement")


def _require_recurrence(note: NewNote, testimony: VerifiedEvidence) -> None:
    """An answer states facts, and rests on more than one session or on the project's files."""
    heard = {witness.event for witness in testimony.witnesses}
    sessions = {item.session for item in testimony.evidence if item.event and item.event in heard}
    if len(sessions) < 2 and not any(witness.excerpt for witness in testimony.witnesses):
        raise Refused("the answer rests on one session alone")
    if authority.gives_orders(note.text):
        raise Refused("a rule or preference needs the user's own words")


def _draws_on(note: NewNote, witnesses: Sequence[CitedEvent]) -> bool:
    """Whether a good part of the note's words are theirs."""
    own = terms(note.text) - FRAMING
    theirs = terms(" ".join(w.around if w.excerpt else w.said for w in witnesses))
    return bool(own) and 3 * len(own & theirs) >= len(own)
