"""Check: have the engine judge the claims that are due, verify its findings, and propose fixes."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace

from consolidation.changes import log
from consolidation.changes.model import CORRECTIONS, DOUBTS, Change, Draft, Status, Verdict
from consolidation.checkout.files import report_gaps
from consolidation.checkout.lookups import Lookup, Tool
from consolidation.checkout.queries import Inspector, Observation, Query, lines_around, locate
from consolidation.checkout.references import references_in
from consolidation.engines.past_verdicts import PastVerdicts, judge_key, past_verdicts
from consolidation.engines.protocol import Engine, JudgedClaims, NoteToCheck
from consolidation.memory import Memory
from consolidation.memory.notes import Claim, Note
from consolidation.memory.parsing import is_ignored
from consolidation.night_context import NightContext
from consolidation.stages.check import corrections
from consolidation.stages.check.dating import ClaimDates, date_claims
from consolidation.stages.proposing import propose
from consolidation.store import changes, claims, events, learning, verdicts
from consolidation.store.database import Database, open_store, transaction
from consolidation.text.hashing import normal
from consolidation.text.phrases import smallest_edit
from consolidation.transcripts.events import Source
from consolidation.transcripts.redaction import MASK
from consolidation.verify.evidence import as_support
from consolidation.verify.findings import CheckoutQuote
from consolidation.verify.refusals import Refused, Unsettled, record_refusal
from consolidation.verify.verdicts import VerifiedFinding, verify_finding

MARGIN = 2
"""Lines beside a quoted one that a verdict rests on too, so that a list which grows is seen."""


def check(context: NightContext, engine: Engine) -> list[Change]:
    """Run the stage, and return the changes that it proposes."""
    memory, focus = context.memory, context.focus
    report_gaps(context.inspector.checkout, context.tally)
    notes = memory.named(focus.note) if focus.note else memory.notes
    regressed = [] if focus.dry_run else propose(context, _regressions(context))
    changes, judged = _check_notes(context, engine, notes, again=focus.again)

    # A proposal that replaces one for several claims reopens the others, so judge those now.
    with open_store(context.scope) as db:
        reopened = judged - claims.marks(db, context.scope.options.engine).keys()
    if reopened:
        notes = [note for note in notes if any(claim.key in reopened for claim in note.claims)]
        changes += _check_notes(context, engine, notes, again=False)[0]
    return list({change.id: change for change in (*regressed, *changes)}.values())


def _check_notes(
    context: NightContext, engine: Engine, notes: Sequence[Note], *, again: bool
) -> tuple[list[Change], set[str]]:
    """Return the changes proposed for these notes, and the keys of the claims that were judged."""
    name, judge = context.scope.options.engine, judge_key(context, engine.judge)

    # 1. Pick the claims that have not met the newest event, this judge or this checkout.
    with open_store(context.scope) as db:
        newest = events.newest_event_id(db)
    due = _due_notes(context, notes, judge, newest, again=again)

    # 2. Ask the engine. The store is closed meanwhile (rule 11).
    answers = list(engine.check(due)) if due else []
    if context.focus.dry_run or not answers:
        return [], set()
    judged = {claim.key for answer in answers for claim in answer.claims}
    changed = judged & {key for item in due for key in item.changed}
    inspector = context.inspector
    basis = _observe_basis(inspector, due, answers) if judge else {}

    # The progress is recorded together with the work that it covers (rule 10).
    with open_store(context.scope) as db, transaction(db):
        # 3. Verify each finding (rules 1 to 4).
        findings, unsettled = _verify(context, db, due, answers)
        doubts = [finding for finding in findings if finding.verdict is not Verdict.SUPPORTED]

        # 4. Record what was judged, what each verdict rests on, and what was confirmed.
        claims.set_marks(db, name, judged, newest)
        for key in unsettled:  # These are judged again when the branches change.
            basis[key] += inspector.observe([None])
        verdicts.save(db, name, judge, inspector.checkout.state, basis)
        claims.drop_project_support(db, changed | {doubt.claim.key for doubt in doubts})
        _confirm(db, [finding for finding in findings if finding.verdict is Verdict.SUPPORTED])

        # 5. Propose corrections and flags, and withdraw those that the checkout has overtaken.
        proposed = propose(context, corrections.drafts(context.memory, doubts))
        _withdraw_overtaken(db, name, changed, proposed)
    return proposed, judged


def _verify(
    context: NightContext, db: Database, due: Sequence[NoteToCheck], answers: Sequence[JudgedClaims]
) -> tuple[list[VerifiedFinding], set[str]]:
    """Return the findings that pass, and the keys of the claims that must wait for a branch."""
    dates = {key: dated for item in due for key, dated in item.dates.items()}
    passed, unsettled = [], set()
    for finding in (f for a in answers for f in a.findings if f.verdict is not Verdict.UNVERIFIED):
        try:
            passed.append(verify_finding(context, db, finding, dates[finding.claim.key]))
        except Refused as refusal:
            record_refusal(context, db, finding.claim.path, refusal, finding.replacement or "")
            if isinstance(refusal, Unsettled):
                unsettled.add(finding.claim.key)
    return _strongest(passed), unsettled


def _strongest(findings: Sequence[VerifiedFinding]) -> list[VerifiedFinding]:
    """Keep each claim's first edit, or else its first flag, or else all its confirmations."""
    kept, doubted = [], set()
    for finding in sorted(findings, key=lambda f: (f.new is None, f.verdict is Verdict.SUPPORTED)):
        if finding.claim.key not in doubted:
            kept.append(finding)
        if finding.verdict is not Verdict.SUPPORTED:
            doubted.add(finding.claim.key)
    return kept


def _confirm(db: Database, findings: Sequence[VerifiedFinding]) -> None:
    """Record confirmations, and withdraw the pending doubts that a later session has settled."""
    support = [item for f in findings for item in as_support(f.claim.key, f.evidence)]
    claims.add_support(db, support)
    latest = {s.claim: s.time for s in sorted(support, key=lambda s: s.time) if s.session}
    for change in log.pending(db, DOUBTS) if latest else ():
        if doubted := max((item.time for item in change.evidence), default=None):
            settled = {key for key in change.claims & latest.keys() if latest[key] > doubted}
            if settled:
                _withdraw(db, change, settled, "Later evidence confirms the note.")


def _withdraw_overtaken(
    db: Database, engine: str, changed: set[str], proposed: Sequence[Change]
) -> None:
    """Withdraw what rested on lines that have changed since, and was not proposed again."""
    standing = {change.id for change in proposed}
    for change in log.pending(db, DOUBTS) if changed else ():
        rests_on_checkout = change.engine == engine and Source.PROJECT in change.sources
        if rests_on_checkout and change.id not in standing and change.claims & changed:
            _withdraw(db, change, changed, "The project has changed since.")


def _withdraw(db: Database, change: Change, settled: set[str], remark: str) -> None:
    """Supersede a pending change, and have its claims that are not `settled` judged again."""
    claims.reopen(db, change.claims - settled)
    log.update(db, change, status=Status.SUPERSEDED, remark=remark)


def _due_notes(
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


def _observe_basis(
    inspector: Inspector, due: Sequence[NoteToCheck], answers: Sequence[JudgedClaims]
) -> dict[str, list[Observation]]:
    """Return what each verdict rests on in the checkout. One that stands keeps its old basis."""
    new = {key for item in due for key in item.new}
    queries = {
        claim.key: list(_queries(inspector, claim, answer)) if inspector.checkout else []
        for answer in answers
        for claim in answer.claims
        if answer.lookups is not None or claim.key in new
    }
    inspector.observe(query for own in queries.values() for query in own)  # In one pass.
    return {key: inspector.observe(own) for key, own in queries.items()}


def _queries(inspector: Inspector, claim: Claim, answer: JudgedClaims) -> Iterator[Query]:
    """Yield the claim's references, and what was cited or else looked up for it.

    Of a file, only the quoted lines count. History never changes.
    """
    yield from references_in(claim.text)
    cited = [line for f in answer.findings if f.claim.key == claim.key for line in f.lines]
    for quote in cited or map(CheckoutQuote, (answer.lookups or {}).get(claim.key, ())):
        tool = quote.query.tool if isinstance(quote.query, Lookup) else None
        if tool is Tool.READ and (lines := inspector.run(quote.query).excerpts):
            yield lines_around(inspector.checkout, locate(lines, quote.text) or lines, MARGIN)
        elif tool not in (Tool.READ, Tool.HISTORY):
            yield quote.query


def _regressions(context: NightContext) -> list[Draft]:
    """Correct again each claim that a checkout or a stale write brought back, unless confirmed."""
    memory = context.memory
    with open_store(context.scope) as db:
        back = memory.claims.keys() & changes.claims_of(db, Status.APPLIED, CORRECTIONS)
        if not back or not (back := back - log.doubted_claims(db)):
            return []
        applied, support = log.listed(db, [Status.APPLIED], CORRECTIONS), claims.support(db)
    due = [
        fix
        for key, fix in _replay(memory, applied, back).items()
        if not is_ignored(fix.claim, memory.documents[fix.claim.path].text)
        and all(item.time < max(e.time for e in fix.evidence) for item in support.get(key, ()))
        and MASK not in (fix.new or "")
    ]
    return corrections.drafts(memory, due)


def _replay(
    memory: Memory, applied: Iterable[Change], back: Set[str]
) -> dict[str, VerifiedFinding]:
    """Follow the applied corrections in order, to the last text that each of these claims had."""
    fixes: dict[str, VerifiedFinding] = {}
    for change in sorted(applied, key=lambda change: change.applied_order or 0):
        for revision in change.revisions:
            for key, fix in list(fixes.items()):
                if revision.new and normal(revision.new) == normal(fix.claim.text):
                    del fixes[key]  # This change restored the old words.
                elif normal(revision.old) == normal(fix.new or ""):  # It was corrected again.
                    evidence = (*fix.evidence, *change.evidence)
                    fixes[key] = replace(fix, new=revision.new, evidence=evidence)
            if revision.claim in back and change.evidence and not change.forgotten:
                claim = memory.claims[revision.claim]
                fixes[claim.key] = VerifiedFinding(
                    claim,
                    revision.verdict,
                    f"It was corrected before, and has come back. {change.reason}",
                    change.evidence,
                    new=revision.new and smallest_edit(claim.text, revision.old, revision.new),
                    dated=revision.held_from or change.proposed_at,
                )
    return fixes
