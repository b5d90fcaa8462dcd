"""Pending corrections with real evidence, made without an engine."""

from consolidation.changes import proposals
from consolidation.changes.model import Verdict
from consolidation.memory import load_memory
from consolidation.stages.check import corrections
from consolidation.store import events
from consolidation.store.database import open_store
from consolidation.verify.evidence import evidence_of
from consolidation.verify.verdicts import VerifiedFinding


def correct(scope, old, new, quote, *, reason="The user said otherwise.", run="night-1"):
    """Propose `new` for the claim that holds `old`. `""` withdraws it, and None doubts it."""
    memory = load_memory(scope)
    claim = next(claim for claim in memory.claims.values() if old in claim.text)
    with open_store(scope) as db:
        event = next(event for event in events.events_after(db, 0, 10_000) if quote in event.text)
    evidence = evidence_of(event, quote)
    verdict = Verdict.DISPUTED if new is None else Verdict.OUTDATED
    text = new and claim.text.replace(old, new)
    finding = VerifiedFinding(claim, verdict, reason, (evidence,), text, event.time)
    (change,) = proposals.propose(scope, run, "offline", corrections.drafts(memory, [finding]))
    return change
