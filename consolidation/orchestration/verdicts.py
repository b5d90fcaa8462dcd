"""Say what a rerun of one note found, without the note's text."""

from consolidation.api import notes, review
from consolidation.changes.model import Status, Verdict
from consolidation.orchestration.faults import shielded
from consolidation.orchestration.plans import Plan
from consolidation.orchestration.summary import Ending, Summary


def note_verdict(plan: Plan, summary: Summary) -> str:
    """The note's worst verdict and its changes. Empty unless the run checked one note in full."""
    if not plan.focus.note or summary.ended(Ending.FAILED) or summary.ended(Ending.UNFINISHED):
        return ""
    (scope,) = plan.due
    with shielded("Reading the verdict"):
        changes = [
            change
            for change in review.list_changes(scope, [Status.PROPOSED, Status.APPLIED])
            if change.claims & plan.claims
            and (change.status is Status.PROPOSED or change.applied_run == plan.run)
        ]
        verdicts = [r.verdict for c in changes for r in c.revisions if r.claim in plan.claims] or [
            note.verdict for note in notes.why(scope, plan.focus.note).notes
        ]
    said = [f"Verdict: {min(verdicts, key=list(Verdict).index, default=Verdict.UNVERIFIED)}."]
    for change in changes:
        fate = "waits for review" if change.status is Status.PROPOSED else "was applied"
        said.append(f"The {change.kind} {change.id} {fate}.")
    return " ".join(said if changes else [*said, "No change to the note waits."])
