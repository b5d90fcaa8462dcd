"""Propose a correction again when the old words come back, by a checkout or a stale write."""

from collections.abc import Iterable, Set
from dataclasses import replace

from consolidation.changes import log
from consolidation.changes.model import CORRECTIONS, Change, Draft, Status
from consolidation.memory import Memory
from consolidation.memory.marks import is_ignored
from consolidation.night_context import NightContext
from consolidation.stages.check import corrections
from consolidation.store import changes, claims
from consolidation.store.database import open_store
from consolidation.text.hashing import normal
from consolidation.text.phrases import smallest_edit
from consolidation.transcripts.redaction import MASK
from consolidation.verify.verdicts import VerifiedFinding


def drafts(context: NightContext) -> list[Draft]:
    """Correct each claim that has come back, unless later evidence has confirmed it."""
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
