"""Propose a correction again when the old words come back, by a checkout or a stale write."""

from dataclasses import replace

from consolidation.changes import log
from consolidation.changes.model import CORRECTIONS, Draft, Status
from consolidation.memory.ignoring import is_ignored
from consolidation.night_context import NightContext
from consolidation.stages.check import corrections
from consolidation.store import changes as table
from consolidation.store import claims
from consolidation.store.database import open_store
from consolidation.text.words import normal, smallest_edit
from consolidation.transcripts.redaction import MASK
from consolidation.verify.verdicts import VerifiedFinding


def drafts(context: NightContext) -> list[Draft]:
    """Not if a later change restored the words, or later evidence has confirmed them."""
    memory = context.memory
    with open_store(context.scope) as db:
        back = memory.claims.keys() & table.claims_of(db, Status.APPLIED, CORRECTIONS)
        back -= log.doubted_claims(db) if back else set()
        if not back:
            return []
        applied = sorted(
            log.listed(db, [Status.APPLIED], CORRECTIONS), key=lambda c: c.applied_order or 0
        )
        support = claims.support(db)
    rulings: dict[str, VerifiedFinding] = {}
    for change in applied:
        for revision in change.revisions:
            for key, ruling in list(rulings.items()):
                if revision.new and normal(revision.new) == normal(ruling.claim.text):
                    del rulings[key]
                elif normal(revision.old) == normal(ruling.new or ""):  # It was corrected again.
                    evidence = (*ruling.evidence, *change.evidence)
                    rulings[key] = replace(ruling, new=revision.new, evidence=evidence)
            if revision.claim in back and change.evidence and not change.forgotten:
                claim = memory.claims[revision.claim]
                reason = f"It was corrected before, and has come back. {change.reason}"
                new = revision.new and smallest_edit(claim.text, revision.old, revision.new)
                time = revision.held_from or change.proposed_at
                rulings[claim.key] = VerifiedFinding(
                    claim, revision.verdict, reason, change.evidence, new, time
                )
    due = [
        ruling
        for key, ruling in rulings.items()
        if not is_ignored(ruling.claim, memory.documents[ruling.claim.path].text)
        and all(item.time < max(e.time for e in ruling.evidence) for item in support.get(key, ()))
        and MASK not in (ruling.new or "")
    ]
    return corrections.drafts(memory, due)
