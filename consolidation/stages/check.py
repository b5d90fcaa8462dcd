"""Check: give each affected claim a verdict, and propose the smallest fix."""

from collections.abc import Collection, Sequence

from consolidation.changes import log
from consolidation.changes.model import DOUBTS, Change, Status, Verdict
from consolidation.engines.desk import Desk
from consolidation.engines.protocol import Checked, Dated, Due, Engine
from consolidation.memory.notes import Note
from consolidation.stages import corrections
from consolidation.stages.dating import Calendar, sight_claims
from consolidation.stages.evidence.quotes import Refused, record_refusal
from consolidation.stages.rulings import Ruling, rule
from consolidation.store import claims, events, lessons
from consolidation.store.database import Database, open_store, transaction
from consolidation.transcripts.events import WITNESSES


def check(desk: Desk, engine: Engine) -> list[Change]:
    memory, focus = desk.memory, desk.focus
    notes = memory.named(focus.note) if focus.note else memory.notes
    changes, judged = _check(desk, engine, notes, again=focus.again)
    # Replacing a proposal that covered several claims reopens the others.
    with open_store(desk.scope) as db:
        reopened = judged - claims.marks(db, desk.scope.options.engine).keys()
    if reopened:
        notes = [note for note in notes if any(claim.key in reopened for claim in note.claims)]
        changes += _check(desk, engine, notes, again=False)[0]
    return changes


def _check(
    desk: Desk, engine: Engine, notes: Sequence[Note], *, again: bool
) -> tuple[list[Change], set[str]]:
    name = desk.scope.options.engine
    with open_store(desk.scope) as db:
        newest = events.newest_event_id(db)
        due = _due(desk, db, notes, newest, again=again)
    answers = list(engine.check(due)) if due else []
    if desk.focus.dry_run or not answers:
        return [], set()
    judged = {claim.key for answer in answers for claim in answer.claims}
    dates = {key: dated for item in due for key, dated in item.dates.items()}
    with open_store(desk.scope) as db, transaction(db):
        claims.set_marks(db, name, judged, newest)
        rulings = _rulings(desk, db, answers, dates)
        _confirm(db, [ruling for ruling in rulings if ruling.verdict is Verdict.SUPPORTED])
        doubts = [ruling for ruling in rulings if ruling.verdict is not Verdict.SUPPORTED]
        drafts = corrections.drafts(desk.memory, doubts)
        return desk.propose(drafts), judged


def _due(desk: Desk, db: Database, notes: Sequence[Note], newest: int, *, again: bool) -> list[Due]:
    sightings = sight_claims(db, desk.memory)
    marks = {} if again else claims.marks(db, desk.scope.options.engine)
    calendar, ties = Calendar(db), lessons.ties(db)
    due = []
    for note in notes:
        if behind := tuple(claim for claim in note.claims if marks.get(claim.key, -1) < newest):
            seen = min(marks.get(claim.key, 0) for claim in behind)
            dates = {claim.key: calendar.dated(sightings[claim.key]) for claim in note.claims}
            tied = tuple(session for session, mark in ties.get(note.id, {}).items() if mark > seen)
            due.append(Due(note, behind, seen, dates, tied))
    return due


def _rulings(
    desk: Desk, db: Database, answers: Collection[Checked], dates: dict[str, Dated]
) -> list[Ruling]:
    """At most one for each claim: an edit ahead of a flag, and a flag ahead of a confirmation."""
    rulings: list[Ruling] = []
    for finding in (finding for answer in answers for finding in answer.findings):
        if finding.verdict is Verdict.UNVERIFIED:
            continue
        try:
            rulings.append(rule(desk, db, finding, dates[finding.claim.key]))
        except Refused as refusal:
            record_refusal(desk, db, finding.claim.path, refusal, finding.replacement or "")
    rulings.sort(key=lambda ruling: (ruling.new is None, ruling.verdict is Verdict.SUPPORTED))
    first = {ruling.claim.key: ruling for ruling in reversed(rulings)}
    return [
        r
        for r in rulings
        if r is first[r.claim.key] or first[r.claim.key].verdict is Verdict.SUPPORTED
    ]


def _confirm(db: Database, rulings: Sequence[Ruling]) -> None:
    """Record support, and withdraw the doubts that later evidence has settled."""
    confirmations = [
        claims.Support(
            ruling.claim.key, item.session, item.source, item.time, item.event, item.quote
        )
        for ruling in rulings
        for item in ruling.evidence
        if item.source in WITNESSES
    ]
    claims.add_support(db, confirmations)
    latest = {item.claim: item.time for item in sorted(confirmations, key=lambda item: item.time)}
    for change in log.pending(db, DOUBTS) if latest else ():
        doubted = max((item.time for item in change.evidence), default=None)
        settled = {
            key for key in change.claims & latest.keys() if doubted and latest[key] > doubted
        }
        if settled:
            claims.reopen(db, change.claims - settled)
            remark = "Later evidence confirms the note."
            log.update(db, change, status=Status.SUPERSEDED, remark=remark)
