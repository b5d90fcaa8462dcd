"""Learn: read each new session once, and propose the notes that it deserves."""

import re
from collections.abc import Iterator, Sequence

from consolidation.changes import edits, log
from consolidation.changes.edits import paths_of
from consolidation.changes.model import Change, Draft, Kind
from consolidation.engines.desk import Desk
from consolidation.engines.instructions import nearby_instructions
from consolidation.engines.protocol import Engine, Lesson, NewNote, Unread
from consolidation.language import FRAMING, NEGATIONS, digest, first_sentence, is_reordered, terms
from consolidation.memory.compose import free_path, note_file, slug, takes_new_notes
from consolidation.store import claims, events, lessons
from consolidation.store.database import Database, open_store, transaction
from consolidation.transcripts.redaction import MASK
from consolidation.verify import authority, relevance
from consolidation.verify.quotes import Refused, record_refusal
from consolidation.verify.testimony import Testimony, Witness, hear
from consolidation.verify.values import invented

LONGEST_NOTE = 800
_NOT_A_NOTE = re.compile(r"<!--|^---|!\[|<(?:script|img|iframe)|[\x00-\x08\x0b-\x1f\x7f]", re.M)


def learn(desk: Desk, engine: Engine) -> list[Change]:
    options = desk.scope.options
    with open_store(desk.scope) as db:
        unread = list(_unread(desk, db))
    learned = list(engine.learn(unread)) if unread else []
    if desk.focus.dry_run or not learned:
        return []
    with open_store(desk.scope) as db, transaction(db):
        lessons.set_read_marks(
            db, options.engine, {x.session: (x.seen, x.summary) for x in learned}
        )
        lessons.add_ties(db, {(note, x.session, x.seen) for x in learned for note in x.bears_on})
        claims.lower_marks(db, options.engine, _tied_claims(desk, learned))
        drafts = list(_drafts(desk, db, [note for lesson in learned for note in lesson.notes]))
        return desk.propose(drafts)


def _unread(desk: Desk, db: Database) -> Iterator[Unread]:
    options = desk.scope.options
    read = {} if desk.focus.again else lessons.read_marks(db, options.engine)
    for session in events.sessions(db):
        seen, summary = read.get(session.id, (0, ""))
        if seen < session.last_event and not (
            options.since and session.ended.date() < options.since
        ):
            yield Unread(session, seen, summary)


def _tied_claims(desk: Desk, learned: Sequence[Lesson]) -> dict[str, int]:
    """A session that is read late, after a fault, reopens what was judged without its ties."""
    return {
        claim.key: lesson.seen - 1
        for lesson in sorted(learned, key=lambda lesson: -lesson.seen)
        for note in filter(None, map(desk.memory.by_id.get, lesson.bears_on))
        for claim in note.claims
    }


def _drafts(desk: Desk, db: Database, notes: Sequence[NewNote]) -> Iterator[Draft]:
    if not notes or not takes_new_notes(desk.memory.layout):
        return
    waiting = log.pending(db, [Kind.ADD])
    taken = {path for change in waiting for path in paths_of(change.edits)}
    noted = [(old, terms(old.searchable)) for old in desk.memory.notes]
    held = [terms(edit.new or "") for change in waiting for edit in change.edits]
    held += map(terms, nearby_instructions(desk.scope))
    tonight: list[set[str]] = []
    for note in notes:
        said = terms(note.text) - FRAMING
        if any(said <= known for known in held) or any(_is_alike(said, t) for t in tonight):
            continue
        alike = (old for old, known in noted if said <= known or relevance.is_noted(note.text, old))
        # So few words may stand in a note by chance.
        if any(len(said) > 3 or not is_reordered(note.text, old.text) for old in alike):
            continue  # If it changes what that note says, check corrects the note.
        path = free_path(desk.memory, note.title, taken)
        try:
            yield _draft(desk, db, note, path)
        except Refused as refusal:
            record_refusal(desk, db, path, refusal, note.text)
        else:
            taken.add(path)
            held.append(terms(note.text))
            tonight.append(said)


def _is_alike(said: set[str], other: set[str]) -> bool:
    """Requests that run side by side can each propose one note, in nearly the same words."""
    differ = (word for word in said ^ other if word in NEGATIONS or not word.isalpha())
    return len(said) > 7 and 4 * len(said & other) >= 3 * len(said | other) and not any(differ)


def _draft(desk: Desk, db: Database, note: NewNote, path: str) -> Draft:
    testimony = hear(db, note.quotes)
    _require_grounds(desk, note, testimony)
    evidence = testimony.evidence
    written = max(item.time for item in evidence)
    summary = first_sentence(note.text)
    text = note_file(desk.memory.layout, slug(note.title), summary, note.text, note.type, written)
    return Draft(
        kind=Kind.ADD,
        slot=f"add:{digest(*sorted(terms(note.text)))}",
        reason=note.reason,
        notes=(path,),
        edits=(edits.create(path, text),),
        evidence=evidence,
    )


def _require_grounds(desk: Desk, note: NewNote, testimony: Testimony) -> None:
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
    customer = desk.scope.options.user == "customer"
    said = " ".join(witness.quoted for witness in by_user)
    is_policy = customer and authority.is_policy(note.text, note.type, said)
    if is_policy and not _draws_on(note, observed):
        raise Refused("a customer's words establish no policy or entitlement")


def _draws_on(note: NewNote, witnesses: Sequence[Witness]) -> bool:
    """Whether a good part of the note's words are theirs."""
    own = terms(note.text) - FRAMING
    theirs = terms(" ".join(witness.said for witness in witnesses))
    return bool(own) and 3 * len(own & theirs) >= len(own)
