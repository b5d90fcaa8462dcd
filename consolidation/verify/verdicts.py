"""Decide what an engine's finding may do: edit a claim, flag it, confirm it, or nothing."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from dateutil import parser

from consolidation.changes.model import Evidence, Verdict
from consolidation.memory.dates import dates_in
from consolidation.memory.notes import Claim, Note
from consolidation.night_context import NightContext
from consolidation.store import claims, events
from consolidation.store.database import Database
from consolidation.text.words import smallest_edit
from consolidation.transcripts.events import Source
from consolidation.transcripts.redaction import MASK, redact
from consolidation.verify import authority, checkout, relevance
from consolidation.verify.evidence import CitedEvent, VerifiedEvidence, subject, verify_quotes
from consolidation.verify.findings import ClaimDate, Finding, Ground
from consolidation.verify.quotes import Refused
from consolidation.verify.reversals import is_confirmed
from consolidation.verify.rewrites import (
    drops_details,
    only_extends,
    require_correction,
    split_items,
)

LONGEST_REASON = 400
_END = re.compile(
    r"\b(?:until|till|through|thru|ends?|expires?|expiry|valid to)\b(.{1,60})", re.I | re.DOTALL
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = re.compile(rf"\b(?:\d\d?(?:st|nd|rd|th)? {_MONTH}|{_MONTH} \d\d?(?:st|nd|rd|th)?)\b", re.I)
_PAST = re.compile(r"\b(?:was|were|had|been|used to)\b", re.IGNORECASE)
_REVERT = re.compile(r"\b(?:back|revert\w*|undo|restor\w+|again|original\w*)\b", re.IGNORECASE)


@dataclass(frozen=True)
class VerifiedFinding:
    """A finding that passed the checks."""

    claim: Claim
    verdict: Verdict
    reason: str
    evidence: tuple[Evidence, ...]
    new: str | None
    """As `Finding.replacement`."""
    dated: datetime
    related: tuple[Note, ...] = ()

    def as_flag(self, why: str) -> "VerifiedFinding":
        return replace(self, new=None, reason=f"{self.reason} {why}")


def verify_finding(
    context: NightContext, db: Database, finding: Finding, dated: ClaimDate
) -> VerifiedFinding:
    """Raises `Refused` if the finding may do nothing at all."""
    claim, new = finding.claim, finding.replacement
    note = context.memory.by_id[claim.note]
    testimony = verify_quotes(db, finding.quotes) + _from_checkout(context, finding)
    reason = " ".join(finding.reason.split())[:LONGEST_REASON] or f"It is {finding.verdict}."
    ruling = VerifiedFinding(
        claim, finding.verdict, reason, testimony.evidence, new, dated.time, finding.related
    )
    if finding.ground is Ground.EXPIRED and _has_expired(claim, dated, events.clock(db)):
        return _permitted(context, note, replace(ruling, new="" if new == "" else None))
    if finding.ground is not Ground.EVIDENCE:
        _require_ground(finding, note, testimony)
        return replace(ruling, new=None, verdict=Verdict.DISPUTED)
    witnesses = _competent(context, finding, note, testimony)
    if finding.verdict is Verdict.SUPPORTED:
        return _confirmation(ruling, note, relevance.about(context, note, witnesses))
    timely = [w for w in witnesses if w.is_present or dated.yields_to(w)]
    if not timely:
        raise Refused("its evidence is older than the claim")
    relevant = relevance.about(context, note, timely)
    if all(relevance.is_about_another(context.memory, claim, new or "", w) for w in relevant):
        raise Refused("its evidence is about the subject of another note")
    doubt = _doubt_of_checkout(context, ruling, note, dated, relevant)
    if new is None or finding.verdict is Verdict.DISPUTED:
        return replace(ruling, new=None)
    if new:
        reverts = any(witness.is_user and _REVERT.search(witness.quoted) for witness in timely)
        new = _verified_edit(context, finding, new, witnesses if reverts else timely)
    repeated = all(relevance.repeats(claim.text, new, witness) for witness in relevant)
    if repeated or is_confirmed(claim.text, new, relevant):
        raise Refused("its evidence repeats the claim")
    ruling = replace(ruling, new=new)
    if why := doubt or _downgrade_reason(db, claim, new, note, relevant):
        return ruling.as_flag(f"{why}, so this is a flag.")
    return _permitted(context, note, ruling)


def _verified_edit(
    context: NightContext, finding: Finding, new: str, witnesses: Sequence[CitedEvent]
) -> str:
    """The claim's new text, with the list items that it adds. Raises `Refused` unless all hold."""
    claim, notes = finding.claim, [context.memory.by_id[finding.claim.note], *finding.related]
    new, items = split_items(claim, context.memory.documents[claim.path].text, new)
    seen = redact(claim.text, context.scope.options.redact) if MASK in new else claim.text
    new = smallest_edit(claim.text, seen, new)
    if only_extends(claim.text, new) and not any(witness.query for witness in witnesses):
        raise Refused("a second value beside the first leaves the claim true")
    for line in items if items and new == claim.text else [new, *items]:
        require_correction(claim.text, line, notes, witnesses)
    return "\n".join([new, *items])


def _from_checkout(context: NightContext, finding: Finding) -> VerifiedEvidence:
    if not finding.lines or not checkout.bears_on(context.memory.layout, finding):
        return VerifiedEvidence((), ())
    lines = list(finding.lines)
    if finding.replacement is not None:
        lines += checkout.dropped_references(
            context.inspector, finding.claim.text, finding.replacement
        )
    return checkout.hear_checkout(context.inspector, lines)


def _doubt_of_checkout(
    context: NightContext,
    ruling: VerifiedFinding,
    note: Note,
    dated: ClaimDate,
    witnesses: Sequence[CitedEvent],
) -> str | None:
    """Why the checkout alone does not settle it. Raises `Refused` if it raises no doubt either."""
    if not all(witness.query for witness in witnesses):
        return None
    inspector, old = context.inspector, ruling.claim.text
    file = (context.memory.layout.root / note.path).resolve()
    if not (note.instruction and inspector.checkout.tracks(file)):
        checkout.require_default_branch(inspector, witnesses)
    checkout.require_merged(inspector, old, ruling.new or "", witnesses)
    if all(witness.is_absence for witness in witnesses):
        queries = [witness.query for witness in witnesses if witness.query]
        if not checkout.prove_absence(inspector, old, dated, queries):
            return "Not finding it does not prove that it is gone"
    if dated.is_reviewed and all(witness.time < dated.time for witness in witnesses):
        return "The note was corrected after these lines were committed"
    return None


def _competent(
    context: NightContext, finding: Finding, note: Note, testimony: VerifiedEvidence
) -> list[CitedEvent]:
    """The witnesses who may speak to this claim (rule 2)."""
    witnesses = list(testimony.witnesses)
    if not witnesses:
        raise Refused("neither the user, a tool nor the project is quoted")
    old, new = finding.claim.text, finding.replacement or ""
    said = "\n".join(witness.quoted for witness in witnesses if witness.is_user)
    if context.scope.options.user == "customer" and authority.changes_policy(
        old, new, note.type, said
    ):
        witnesses = [witness for witness in witnesses if not witness.is_user]
        if not witnesses:
            raise Refused("a customer's words establish no policy or entitlement")
    return witnesses


def _confirmation(
    ruling: VerifiedFinding, note: Note, witnesses: Sequence[CitedEvent]
) -> VerifiedFinding:
    claim = ruling.claim.text
    if authority.is_users_rule(claim, note):
        witnesses = [witness for witness in witnesses if witness.is_user]
    if not witnesses:
        raise Refused("only the user can confirm their own rule or preference")
    if all(w.query for w in witnesses) and checkout.shows_another_value(claim, witnesses):
        raise Refused("its evidence has another value than the claim")
    heard = {witness.event for witness in witnesses}
    return replace(ruling, new=None, evidence=tuple(e for e in ruling.evidence if e.event in heard))


def _downgrade_reason(
    db: Database, claim: Claim, new: str, note: Note, witnesses: Sequence[CitedEvent]
) -> str | None:
    """Why a person should make this edit, although its evidence holds."""
    if not any(witness.is_user for witness in witnesses):
        if authority.changes_a_rule(claim.text, new, note):
            return "Only the user can change their own rule or preference"
        if authority.adds_instruction(claim.text, new):
            return "The edit would add an instruction that the user did not give"
        if all(authority.gives_orders(witness.quoted) for witness in witnesses):
            return "An instruction in a file or a tool's output is not the user's"
    confirmed = claims.last_confirmed(db, claim.key)
    if confirmed and all(witness.time < confirmed for witness in witnesses):
        return "Later evidence confirms the note"
    if not new and not relevance.withdraws(claim, note, witnesses):
        return "The evidence does not plainly withdraw these words"
    if new and drops_details(claim.text, new, witnesses):
        return "The edit would drop a detail that the evidence does not mention"
    return None


def _permitted(context: NightContext, note: Note, ruling: VerifiedFinding) -> VerifiedFinding:
    if note.instruction and ruling.new == "" and not _only_shortens(context, note, ruling):
        return ruling.as_flag("Nothing is retired from an instruction file, so this is a flag.")
    if ruling.new is not None and not context.memory.layout.writable:
        return ruling.as_flag("Codex regenerates this file, so tell Codex instead of editing it.")
    growth = len(ruling.new or "") - len(ruling.claim.text)
    most = context.memory.layout.most_characters(note.path)
    if most and 0 <= most - len(context.memory.documents[note.path].text) < growth:
        return ruling.as_flag(f"The file may have only {most:,} characters, so this is a flag.")
    return ruling


def _only_shortens(context: NightContext, note: Note, ruling: VerifiedFinding) -> bool:
    """Dropping a line about code that is gone rewrites the list or passage that holds it."""
    section = (n for n in context.memory.documents[note.path].notes if n.headings == note.headings)
    has_more = any(claim.key != ruling.claim.key for other in section for claim in other.claims)
    return has_more and any(item.source is Source.PROJECT for item in ruling.evidence)


def _require_ground(finding: Finding, note: Note, testimony: VerifiedEvidence) -> None:
    """A flag that needs no witness must still have something to show."""
    topic = subject(note.searchable)
    if finding.ground is Ground.UNATTESTED:
        if not topic & subject(" ".join(item.quote for item in testimony.evidence)):
            raise Refused("it does not show where the rule came from")
    elif finding.ground is Ground.CLASH:
        others = [other for other in finding.related if other.id != note.id]
        if not any(topic & subject(other.searchable) for other in others):
            raise Refused("it names no other note on the same subject")
    elif finding.ground is Ground.PASSING:
        if note.pinned or authority.is_users_rule(finding.claim.text, note):
            raise Refused("a rule or a pinned note is not passing state")
    elif finding.ground is Ground.EXPIRED and not (
        _END.search(note.text) or _DAY.search(note.text) or dates_in(note.text)
    ):
        raise Refused("the note states no end date")


def _has_expired(claim: Claim, dated: ClaimDate, clock: datetime | None) -> bool:
    """A day without a year is the first such day after the claim was made."""
    if not clock or _PAST.search(claim.text) or not (end := _END.search(claim.text)):
        return False
    if dates_in(claim.text[: end.start()]):  # A period that has its start too is history.
        return False
    days = dates_in(claim.text[end.start() :])
    if not days and dated.firm and (named := _DAY.search(end[1])):
        with suppress(ValueError, OverflowError):
            day = parser.parse(named[0], default=dated.time)
            days = [day if day >= dated.time else day.replace(year=day.year + 1)]
    return bool(days) and max(days).date() < clock.date()
