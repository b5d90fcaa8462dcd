"""Check: give each affected claim a verdict, and propose the smallest fix."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from consolidation.changes import log
from consolidation.changes.model import DOUBTS, Change, Status, Verdict
from consolidation.checkout.files import report_gaps
from consolidation.checkout.lookups import Lookup, Tool
from consolidation.checkout.queries import Inspector, Observation, Query, lines_around, locate
from consolidation.checkout.references import references_in
from consolidation.engines.judged import Judged, judge_of, judged
from consolidation.engines.protocol import Checked, Engine, NoteToCheck
from consolidation.memory.ignoring import is_ignored
from consolidation.memory.notes import Note
from consolidation.night_context import NightContext
from consolidation.stages.check import corrections, returns
from consolidation.stages.check.dating import Calendar, sight_claims
from consolidation.stages.proposing import propose
from consolidation.store import claims, events, lessons, skipped, verdicts
from consolidation.store.database import Database, open_store, transaction
from consolidation.transcripts.events import WITNESSES, Source
from consolidation.verify.checkout import Unsettled
from consolidation.verify.findings import CheckoutQuote, ClaimDate, Finding
from consolidation.verify.quotes import Refused, record_refusal
from consolidation.verify.verdicts import VerifiedFinding, verify_finding

MARGIN = 2
"""Lines beside a quoted one that a verdict rests on too, so that a list which grows is seen."""


def check(context: NightContext, engine: Engine) -> list[Change]:
    memory, focus = context.memory, context.focus
    report_gaps(context.inspector.checkout, context.tally)
    notes = memory.named(focus.note) if focus.note else memory.notes
    returned = [] if focus.dry_run else propose(context, returns.drafts(context))
    changes, done = _check(context, engine, notes, again=focus.again)
    # Replacing a proposal that covered several claims reopens the others.
    with open_store(context.scope) as db:
        reopened = done - claims.marks(db, context.scope.options.engine).keys()
    if reopened:
        notes = [note for note in notes if any(claim.key in reopened for claim in note.claims)]
        changes += _check(context, engine, notes, again=False)[0]
    return list({change.id: change for change in (*returned, *changes)}.values())


def _check(
    context: NightContext, engine: Engine, notes: Sequence[Note], *, again: bool
) -> tuple[list[Change], set[str]]:
    name, judge = context.scope.options.engine, judge_of(context, engine.judge)
    with open_store(context.scope) as db:
        newest = events.newest_event_id(db)
        if not context.focus.dry_run:
            _make_up_for_since(context, db)
    due = _due(context, notes, judge, newest, again=again)
    answers = list(engine.check(due)) if due else []
    if context.focus.dry_run or not answers:
        return [], set()
    done = {claim.key for answer in answers for claim in answer.claims}
    dates = {key: dated for item in due for key, dated in item.dates.items()}
    new = done & {key for item in due for key in item.new}
    changed = done & {key for item in due for key in item.changed}
    inspector = context.inspector
    observed = _observations(inspector, answers, new) if judge else {}
    with open_store(context.scope) as db, transaction(db):
        claims.set_marks(db, name, done, newest)
        rulings, unsettled = _rulings(context, db, answers, dates)
        for key in unsettled:
            observed[key] += inspector.observe([None])
        verdicts.save(db, name, judge, inspector.checkout.state, observed)
        doubts = [ruling for ruling in rulings if ruling.verdict is not Verdict.SUPPORTED]
        claims.drop_project_support(db, changed | {ruling.claim.key for ruling in doubts})
        _confirm(db, [ruling for ruling in rulings if ruling.verdict is Verdict.SUPPORTED])
        proposed = propose(context, corrections.drafts(context.memory, doubts))
        _withdraw_overtaken(db, name, changed, proposed)
        return proposed, done


def _make_up_for_since(context: NightContext, db: Database) -> None:
    """Have the claims judged against the sessions that an earlier `since` skipped."""
    options, present = context.scope.options, context.memory.claims.keys()
    with transaction(db):
        if (mark := skipped.take(db, options.engine, options.since)) is not None:
            claims.lower_marks(db, options.engine, dict.fromkeys(present, mark))
        if options.since:
            marks = claims.marks(db, options.engine)
            lowest = min((marks.get(key, 0) for key in present), default=0)
            older = (s for s in events.sessions(db) if s.ended.date() < options.since)
            if any(session.last_event > lowest for session in older):
                skipped.add(db, options.engine, options.since, lowest)


def _due(
    context: NightContext, notes: Sequence[Note], judge: str, newest: int, *, again: bool
) -> list[NoteToCheck]:
    """The notes with claims that have not met the newest event, this judge or this checkout."""
    with open_store(context.scope) as db:
        sightings = sight_claims(db, context.memory)
        calendar, ties = Calendar(db), lessons.ties(db)
    texts = {path: document.text for path, document in context.memory.documents.items()}
    keys = {c.key for note in notes for c in note.claims if not is_ignored(c, texts[c.path])}
    past = (
        Judged({}, {}, set())
        if again
        else judged(context, context.scope.options.engine, judge, keys)
    )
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
                    dates={c.key: calendar.dated(sightings[c.key]) for c in note.claims},
                    ties=tuple(s for s, mark in ties.get(note.id, {}).items() if mark > seen),
                    new=frozenset(key for key in own if key not in past.marks),
                    changed=own & past.changed,
                    lookups={key: past.lookups(key) for key in own if key in past.bases},
                )
            )
    return due


def _observations(
    inspector: Inspector, answers: Collection[Checked], new: set[str]
) -> dict[str, list[Observation]]:
    """What each verdict rests on: its references, and what was cited or looked up for it."""
    asked: dict[str, list[Query]] = {}
    for answer in answers:
        cited: dict[str, list[CheckoutQuote]] = defaultdict(list)
        for finding in answer.findings:
            cited[finding.claim.key] += finding.lines
        for claim in (c for c in answer.claims if answer.lookups is not None or c.key in new):
            looked_up = map(CheckoutQuote, (answer.lookups or {}).get(claim.key, ()))
            rested_on = _rested_on(inspector, cited[claim.key] or list(looked_up))
            asked[claim.key] = (
                [*references_in(claim.text), *rested_on] if inspector.checkout else []
            )
    inspector.observe(query for queries in asked.values() for query in queries)
    return {key: inspector.observe(queries) for key, queries in asked.items()}


def _rested_on(inspector: Inspector, quotes: Sequence[CheckoutQuote]) -> Iterator[Query]:
    """Of a reading, only the quoted lines count. History does not change, so it never does."""
    for quote in quotes:
        query, excerpts = quote.query, inspector.run(quote.query).excerpts
        tool = query.tool if isinstance(query, Lookup) else None
        if tool is Tool.READ and excerpts:
            yield lines_around(inspector.checkout, locate(excerpts, quote.text) or excerpts, MARGIN)
        elif tool not in (Tool.READ, Tool.HISTORY):
            yield query


def _rulings(
    context: NightContext, db: Database, answers: Collection[Checked], dates: dict[str, ClaimDate]
) -> tuple[list[VerifiedFinding], set[str]]:
    """At most one for each claim: an edit ahead of a flag, and a flag ahead of a confirmation.

    Also the keys of the claims whose finding has to wait for a branch.
    """
    rulings: list[VerifiedFinding] = []
    unsettled = set()
    findings: Iterator[Finding] = (finding for answer in answers for finding in answer.findings)
    for finding in (finding for finding in findings if finding.verdict is not Verdict.UNVERIFIED):
        try:
            rulings.append(verify_finding(context, db, finding, dates[finding.claim.key]))
        except Refused as refusal:
            record_refusal(context, db, finding.claim.path, refusal, finding.replacement or "")
            if isinstance(refusal, Unsettled):
                unsettled.add(finding.claim.key)
    rulings.sort(key=lambda ruling: (ruling.new is None, ruling.verdict is Verdict.SUPPORTED))
    first = {ruling.claim.key: ruling for ruling in reversed(rulings)}
    kept = [
        r
        for r in rulings
        if r is first[r.claim.key] or first[r.claim.key].verdict is Verdict.SUPPORTED
    ]
    return kept, unsettled


def _confirm(db: Database, rulings: Sequence[VerifiedFinding]) -> None:
    """Record support, and withdraw the doubts that later evidence has settled."""
    confirmations = [
        claims.Support(ruling.claim.key, **item.model_dump(exclude={"position"}))
        for ruling in rulings
        for item in ruling.evidence
        if item.source in (*WITNESSES, Source.PROJECT)
    ]
    claims.add_support(db, confirmations)
    heard = sorted((item for item in confirmations if item.session), key=lambda item: item.time)
    latest = {item.claim: item.time for item in heard}
    for change in log.pending(db, DOUBTS) if latest else ():
        doubted = max((item.time for item in change.evidence), default=None)
        settled = {
            key for key in change.claims & latest.keys() if doubted and latest[key] > doubted
        }
        if settled:
            _withdraw(db, change, settled, "Later evidence confirms the note.")


def _withdraw_overtaken(
    db: Database, engine: str, changed: set[str], proposed: Sequence[Change]
) -> None:
    """Withdraw what rested on lines that have changed since, and was not proposed again."""
    standing = {change.id for change in proposed}
    for change in log.pending(db, DOUBTS) if changed else ():
        is_ours = change.engine == engine and Source.PROJECT in change.sources
        if is_ours and change.id not in standing and change.claims & changed:
            _withdraw(db, change, changed, "The project has changed since.")


def _withdraw(db: Database, change: Change, settled: set[str], remark: str) -> None:
    claims.reopen(db, change.claims - settled)
    log.update(db, change, status=Status.SUPERSEDED, remark=remark)
