"""Decide what an engine's finding may do: edit a claim, flag it, confirm it, or nothing."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from dateutil import parser

from consolidation.changes.model import Evidence, Verdict
from consolidation.memory import Memory
from consolidation.memory.notes import Claim, Note
from consolidation.night_context import NightContext
from consolidation.store import claims, events
from consolidation.store.database import Database
from consolidation.text.cues import (
    END_DATE,
    GOING_BACK,
    IMPERATIVE,
    ORDER_TO_REMEMBER,
    PAST_TENSE,
    PREFERENCE,
    RULE,
)
from consolidation.text.dates import DAY_AND_MONTH, dates_in
from consolidation.text.entitlements import changes_policy
from consolidation.text.sentences import one_line
from consolidation.text.tokens import literals, terms, topic_terms
from consolidation.text.wordlists import NEGATIONS
from consolidation.transcripts.events import Source
from consolidation.verify import checkout_proof, relevance, rewrites
from consolidation.verify.evidence import VerifiedEvidence, Witness
from consolidation.verify.findings import ClaimDate, Finding, Ground
from consolidation.verify.quotes import removal_records, verify_checkout_quotes, verify_quotes
from consolidation.verify.refusals import Refused
from consolidation.verify.relevance import repeats_claim

LONGEST_REASON = 400


@dataclass(frozen=True)
class VerifiedFinding:
    claim: Claim
    verdict: Verdict
    reason: str
    evidence: tuple[Evidence, ...]
    new: str | None
    """The whole claim as it should read. It is empty to withdraw it, and None to leave it."""
    dated: datetime
    """When the claim was made."""
    related: tuple[Note, ...] = ()

    def as_flag(self, why: str) -> "VerifiedFinding":
        return replace(self, new=None, reason=f"{self.reason} {why}, so this is a flag.")


def verify_finding(
    context: NightContext, db: Database, finding: Finding, dated: ClaimDate
) -> VerifiedFinding:
    """Return as much of a finding as its evidence justifies. Raises `Refused` if that is nothing.

    An edit whose evidence holds, but that a person should make, comes back as a flag.
    """
    claim, new, memory = finding.claim, finding.replacement, context.memory
    note = memory.by_id[claim.note]

    # Rule 1: each quote stands in the event or file that it names.
    verified = verify_quotes(db, finding.quotes) + _from_checkout(context, finding)
    reason = one_line(finding.reason)[:LONGEST_REASON] or f"It is {finding.verdict}."
    flag = VerifiedFinding(
        claim, finding.verdict, reason, verified.evidence, None, dated.time, finding.related
    )

    # Without a witness, only a claim's own end date can withdraw it.
    may_expire = finding.ground is Ground.EXPIRED
    if may_expire and _has_expired(claim.text, dated, events.clock(db)):
        return _if_file_allows(memory, note, replace(flag, new="")) if new == "" else flag
    if finding.ground is not Ground.EVIDENCE:
        _require_ground(finding, note, verified)
        return replace(flag, verdict=Verdict.DISPUTED)

    # Rule 2: someone is quoted who may speak to this claim.
    witnesses = _competent(context, finding, note, verified.witnesses)
    if finding.verdict is Verdict.SUPPORTED:
        return _confirmation(flag, note, relevance.about_note(context, note, witnesses))

    # Rules 3 and 4: they speak later than the claim was made, and of the same thing.
    timely = [w for w in witnesses if w.is_present or dated.yields_to(w)]
    if not timely:
        raise Refused("its evidence is older than the claim")
    relevant = relevance.about_note(context, note, timely)
    if all(relevance.is_about_another(memory, claim, new or "", w) for w in relevant):
        raise Refused("its evidence is about the subject of another note")
    unproved = checkout_proof.why_unproved(context, finding, dated, relevant)
    if new is None or finding.verdict is Verdict.DISPUTED:
        return flag

    # Rule 1: the edit says only what they do. To go back, the user need not name the old value.
    if new:
        goes_back = any(w.is_user and GOING_BACK.search(w.quoted) for w in timely)
        new = rewrites.verify_rewrite(context, finding, new, witnesses if goes_back else timely)
    if repeats_claim(claim.text, new, relevant):
        raise Refused("its evidence repeats the claim")
    if why := unproved or _why_only_a_flag(db, claim, new, note, relevant):
        return flag.as_flag(why)
    return _if_file_allows(memory, note, replace(flag, new=new))


def _from_checkout(context: NightContext, finding: Finding) -> VerifiedEvidence:
    """Verify the quoted lines. They are no evidence against a file that projects share."""
    claim, new = finding.claim, finding.replacement
    is_shared = claim.path in context.memory.layout.shared
    if finding.lines and is_shared and not finding.quotes:
        raise Refused("several projects share this file, so one checkout does not correct it")
    if not finding.lines or is_shared:
        return VerifiedEvidence()
    records = [] if new is None else removal_records(context.inspector, claim.text, new)
    return verify_checkout_quotes(context.inspector, [*finding.lines, *records])


def _confirmation(
    finding: VerifiedFinding, note: Note, witnesses: Sequence[Witness]
) -> VerifiedFinding:
    """Return a confirmation with only the quotes that can confirm its claim."""
    if _is_users_rule(finding.claim.text, note):
        witnesses = [witness for witness in witnesses if witness.is_user]
    if not witnesses:
        raise Refused("only the user can confirm their own rule or preference")
    own, shown = _digits(finding.claim.text), _digits(" ".join(w.quoted for w in witnesses))
    if all(w.query for w in witnesses) and own and shown and not own & shown:
        raise Refused("its evidence has another value than the claim")
    kept = {witness.event for witness in witnesses}
    return replace(finding, evidence=tuple(e for e in finding.evidence if e.event in kept))


def _digits(text: str) -> set[str]:
    return set(re.findall(r"\d+", " ".join(literals(text))))


def _why_only_a_flag(
    db: Database, claim: Claim, new: str, note: Note, witnesses: Sequence[Witness]
) -> str | None:
    """Say why a person should make this edit, although its evidence holds."""
    if not any(witness.is_user for witness in witnesses):
        if _adds(claim.text, new, PREFERENCE, RULE) or _weakens_a_rule(claim.text, new, note):
            return "Only the user can change their own rule or preference"
        if _adds(claim.text, new, IMPERATIVE):
            return "The edit would add an instruction that the user did not give"
        if all(ORDER_TO_REMEMBER.search(witness.quoted) for witness in witnesses):
            return "An instruction in a file or a tool's output is not the user's"
    confirmed = claims.last_confirmed(db, claim.key)
    if confirmed and all(witness.time < confirmed for witness in witnesses):
        return "Later evidence confirms the note"
    if not new and not relevance.withdraws(claim, note, witnesses):
        return "The evidence does not plainly withdraw these words"
    if new and rewrites.drops_details(claim.text, new, witnesses):
        return "The edit would drop a detail that the evidence does not mention"
    return None


def _if_file_allows(memory: Memory, note: Note, edit: VerifiedFinding) -> VerifiedFinding:
    """Return the edit, or a flag if the note's file must not take it."""
    if note.instruction and not edit.new:
        # Rule 12: only a line about code that is gone may go, and only if its section has others.
        section = (n for n in memory.documents[note.path].notes if n.headings == note.headings)
        has_more = any(claim.key != edit.claim.key for other in section for claim in other.claims)
        if not has_more or not any(item.source is Source.PROJECT for item in edit.evidence):
            return edit.as_flag("Nothing is retired from an instruction file")
    if not memory.layout.writable:
        why = "Codex regenerates this file, so tell Codex instead of editing it."
        return replace(edit, new=None, reason=f"{edit.reason} {why}")
    growth = len(edit.new or "") - len(edit.claim.text)
    most = memory.layout.most_characters(note.path)
    if most and 0 <= most - len(memory.documents[note.path].text) < growth:
        return edit.as_flag(f"The file may have only {most:,} characters")
    return edit


# Only the user makes or changes a rule, and a customer establishes no policy (rule 2).


def _is_users_rule(text: str, note: Note) -> bool:
    """Whether the text is a preference, or a rule in a note that holds the user's instructions."""
    is_users_note = note.instruction or note.type in ("user", "feedback")
    return bool(PREFERENCE.search(text) or (is_users_note and RULE.search(text)))


def _competent(
    context: NightContext, finding: Finding, note: Note, witnesses: Sequence[Witness]
) -> Sequence[Witness]:
    """Return the witnesses who may speak to this claim. Raises `Refused` if there are none."""
    if not witnesses:
        raise Refused("neither the user, a tool nor the project is quoted")
    old, new = finding.claim.text, finding.replacement or ""
    said = "\n".join(witness.quoted for witness in witnesses if witness.is_user)
    if context.scope.options.user != "customer" or not changes_policy(old, new, note.type, said):
        return witnesses
    if others := [witness for witness in witnesses if not witness.is_user]:
        return others
    raise Refused("a customer's words establish no policy or entitlement")


def _adds(old: str, new: str, *patterns: re.Pattern[str]) -> bool:
    return any(len(pattern.findall(new)) > len(pattern.findall(old)) for pattern in patterns)


def _weakens_a_rule(old: str, new: str, note: Note) -> bool:
    """Whether a rule goes, loses a word or is negated. A path or command in it may be renamed."""
    if not new:
        return _is_users_rule(old, note) or note.type == "feedback"
    if not _is_users_rule(old, note):
        return False
    renamable = [item for item in literals(old) if "/" in item or not PREFERENCE.search(old)]
    lost = terms(old) - terms(new) - terms(" ".join(i for i in renamable if not i[0].isdigit()))
    return bool(lost) or terms(old) & NEGATIONS != terms(new) & NEGATIONS


# Findings that need no witness


def _require_ground(finding: Finding, note: Note, verified: VerifiedEvidence) -> None:
    """Raise `Refused` unless a flag has something to show for the ground that it gives."""
    topic = topic_terms(note.searchable)
    match finding.ground:
        case Ground.UNATTESTED:
            if not topic & topic_terms(" ".join(item.quote for item in verified.evidence)):
                raise Refused("it does not show where the rule came from")
        case Ground.CLASH:
            others = [other for other in finding.related if other.id != note.id]
            if not any(topic & topic_terms(other.searchable) for other in others):
                raise Refused("it names no other note on the same subject")
        case Ground.PASSING:
            if note.pinned or _is_users_rule(finding.claim.text, note):
                raise Refused("a rule or a pinned note is not passing state")
        case Ground.EXPIRED:
            if not any(
                find(note.text) for find in (END_DATE.search, DAY_AND_MONTH.search, dates_in)
            ):
                raise Refused("the note states no end date")


def _has_expired(claim: str, dated: ClaimDate, now: datetime | None) -> bool:
    """Whether the end date that a claim states has passed.

    A day without a year is the first such day after the claim was made.
    """
    if not now or PAST_TENSE.search(claim) or not (end := END_DATE.search(claim)):
        return False
    if dates_in(claim[: end.start()]):  # A period that has its start too is history.
        return False
    days = dates_in(claim[end.start() :])
    if not days and dated.firm and (named := DAY_AND_MONTH.search(end[1])):
        with suppress(ValueError, OverflowError):
            day = parser.parse(named[0], default=dated.time)
            days = [day if day >= dated.time else day.replace(year=day.year + 1)]
    return bool(days) and max(days).date() < now.date()
