"""Learn: read each new session once, and propose the notes that it deserves."""

from collections.abc import Iterator, Sequence

from consolidation.changes import edits, log
from consolidation.changes.edits import paths_of
from consolidation.changes.model import Change, Draft, Kind
from consolidation.engines.desk import Desk
from consolidation.engines.protocol import Engine, Lesson, NewNote, Unread
from consolidation.language import digest, first_sentence, terms
from consolidation.memory.compose import free_path, note_file, slug, takes_new_notes
from consolidation.stages.evidence import Refused, invented, record_refusal, verified
from consolidation.store import claims, events, lessons
from consolidation.store.database import Database, open_store, transaction
from consolidation.transcripts.events import Source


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
    held = [terms(note.searchable) for note in desk.memory.notes]
    held += [terms(edit.new or "") for change in waiting for edit in change.edits]
    for note in notes:
        if any(terms(note.text) <= known for known in held):
            continue
        path = free_path(desk.memory, note.title, taken)
        try:
            yield _draft(desk, db, note, path)
        except Refused as refusal:
            record_refusal(desk, db, path, refusal, note.text)
        else:
            taken.add(path)
            held.append(terms(note.text))


def _draft(desk: Desk, db: Database, note: NewNote, path: str) -> Draft:
    cited = events.events_by_id(db, [quote.event for quote in note.quotes])
    evidence = verified(note.quotes, cited)
    witnesses = [event for event in cited.values() if event.is_evidence]
    if not witnesses:
        raise Refused("neither the user nor a tool is quoted")
    if note.type in ("user", "feedback") and all(e.source is not Source.USER for e in witnesses):
        raise Refused("a rule or preference needs the user's own words")
    said = [text for event in witnesses for text in (event.text, event.call)]
    if invented(f"{note.title.lower()}\n{note.text}", said):
        raise Refused("the note has a value that is not in its evidence")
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
