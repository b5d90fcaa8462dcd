"""Check: have the engine judge the claims that are due, verify its findings, and propose fixes."""

from collections.abc import Sequence

from consolidation.changes import log
from consolidation.changes.model import DOUBTS, Change, Status, Verdict
from consolidation.checkout.files import report_gaps
from consolidation.engines.past_verdicts import judge_key
from consolidation.engines.protocol import Engine, JudgedClaims, NoteToCheck
from consolidation.memory.notes import Note
from consolidation.night_context import NightContext
from consolidation.stages.check import corrections, regressions
from consolidation.stages.check.basis import observe_basis
from consolidation.stages.check.due import due_notes
from consolidation.stages.proposing import propose
from consolidation.store import claims, events, verdicts
from consolidation.store.database import Database, open_store, transaction
from consolidation.transcripts.events import Source
from consolidation.verify.evidence import as_support
from consolidation.verify.refusals import Refused, Unsettled, record_refusal
from consolidation.verify.verdicts import VerifiedFinding, verify_finding


def check(context: NightContext, engine: Engine) -> list[Change]:
    """Run the stage, and return the changes that it proposes."""
    memory, focus = context.memory, context.focus
    report_gaps(context.inspector.checkout, context.tally)
    notes = memory.named(focus.note) if focus.note else memory.notes
    regressed = [] if focus.dry_run else propose(context, regressions.drafts(context))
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
    due = due_notes(context, notes, judge, newest, again=again)

    # 2. Ask the engine. The store is closed meanwhile (rule 11).
    answers = list(engine.check(due)) if due else []
    if context.focus.dry_run or not answers:
        return [], set()
    judged = {claim.key for answer in answers for claim in answer.claims}
    changed = judged & {key for item in due for key in item.changed}
    inspector = context.inspector
    basis = observe_basis(inspector, due, answers) if judge else {}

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
