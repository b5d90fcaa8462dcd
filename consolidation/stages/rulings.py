"""Decide what an engine's finding may do: edit a claim, flag it, confirm it, or nothing."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from consolidation.changes.model import Evidence, Verdict
from consolidation.engines.desk import Desk
from consolidation.engines.protocol import Dated, Finding, Ground
from consolidation.language import literals, normal, smallest_edit, terms
from consolidation.memory.dates import dates_in
from consolidation.memory.notes import Claim, Note
from consolidation.stages.evidence import Refused, invented, verified
from consolidation.store import events
from consolidation.store.database import Database
from consolidation.transcripts.events import Event, Source
from consolidation.transcripts.redaction import MASK, redact

_RULE = re.compile(r"\b(?:prefers?|wants?|likes?|dislikes?|hates?|asked|insists?)\b", re.IGNORECASE)
_END_DATE = re.compile(r"\b(?:until|till|through|ends?|expires?|valid to)\b", re.IGNORECASE)
_NOT_PROSE = re.compile(r"\.\.\.|…|<!--|\n\s*\n|\n\s*(?:#|---)|\b(?:unchanged|omitted|rest of)\b")


@dataclass(frozen=True)
class Ruling:
    """A finding that passed the checks."""

    claim: Claim
    verdict: Verdict
    reason: str
    evidence: tuple[Evidence, ...]
    new: str | None
    """As `Finding.replacement`."""
    dated: datetime
    related: tuple[Note, ...] = ()

    def as_flag(self, why: str) -> "Ruling":
        return replace(self, new=None, reason=f"{self.reason} {why}")


def rule(desk: Desk, db: Database, finding: Finding, dated: Dated) -> Ruling:
    """Raises `Refused` if the finding may do nothing at all."""
    claim, new = finding.claim, finding.replacement
    cited = events.events_by_id(db, [quote.event for quote in finding.quotes])
    evidence = verified(finding.quotes, cited)
    ruling = Ruling(
        claim, finding.verdict, finding.reason, evidence, new, dated.time, finding.related
    )
    if finding.ground is Ground.EXPIRED and new == "" and _has_expired(claim, events.clock(db)):
        return _if_writable(desk, ruling)
    if finding.ground is not Ground.EVIDENCE:
        return replace(ruling, new=None, verdict=Verdict.DISPUTED)
    witnesses = [event for event in cited.values() if event.is_evidence]
    if not witnesses:
        raise Refused("neither the user nor a tool is quoted")
    if finding.verdict is Verdict.SUPPORTED:
        return replace(ruling, new=None)
    if not any(map(dated.yields_to, witnesses)):
        raise Refused("its evidence is older than the claim")
    note = desk.memory.by_id[claim.note]
    _require_relevance(db, note, witnesses)
    if new is None or finding.verdict is Verdict.DISPUTED:
        return replace(ruling, new=None)
    if new:
        seen = redact(claim.text, desk.scope.options.redact) if MASK in new else claim.text
        new = smallest_edit(claim.text, seen, new)
        _require_support(claim, new, [note, *finding.related], witnesses)
    ruling = replace(ruling, new=new)
    if _changes_a_rule(claim, new) and all(e.source is not Source.USER for e in witnesses):
        return ruling.as_flag("Only the user can change their own preference, so this is a flag.")
    if note.instruction and not new:
        return ruling.as_flag("Nothing is removed from an instruction file, so this is a flag.")
    return _if_writable(desk, ruling)


def _if_writable(desk: Desk, ruling: Ruling) -> Ruling:
    if desk.memory.layout.writable:
        return ruling
    return ruling.as_flag("Codex regenerates this file, so tell Codex instead of editing it.")


def _has_expired(claim: Claim, clock: datetime | None) -> bool:
    ends = dates_in(claim.text)
    return bool(clock and ends and _END_DATE.search(claim.text) and max(ends).date() < clock.date())


def _require_relevance(db: Database, note: Note, witnesses: list[Event]) -> None:
    """Silence is not evidence (rule 4): a true quote on another matter corrects nothing."""
    around = [near for event in witnesses for near in events.neighbours(db, event, 2)]
    said = " ".join(f"{e.call} {e.text}" for e in around if e.source is not Source.INJECTED)
    if not terms(said) & terms(note.searchable):
        raise Refused("its evidence does not mention what the note is about")


def _require_support(claim: Claim, new: str, notes: list[Note], witnesses: list[Event]) -> None:
    if normal(new) == normal(claim.text):
        raise Refused("its edit changes nothing")
    elided = set(_NOT_PROSE.findall(new)) - set(_NOT_PROSE.findall(claim.text))
    if elided or len(new) > 2 * len(claim.text) + 160:
        raise Refused("its edit is more than a correction of the claim")
    if new.count(MASK) > claim.text.count(MASK):
        raise Refused("its edit would write a mask over a secret")
    said = [text for event in witnesses for text in (event.text, event.call)]
    if invented(new, [*said, *(note.searchable for note in notes)]):
        raise Refused("its edit adds a value that is in neither the evidence nor the note")


def _changes_a_rule(claim: Claim, new: str) -> bool:
    """A path that moved inside a preference is not a change of the preference."""
    paths = " ".join(literal for literal in literals(claim.text) if "/" in literal)
    return bool(_RULE.search(claim.text)) and not terms(claim.text) - terms(new) <= terms(paths)
