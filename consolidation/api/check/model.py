"""Add a model's findings to `dream check`, by a night's check stage on a store that is not kept."""

from collections.abc import Iterator

from consolidation.api import night
from consolidation.api.check.results import CheckFinding, CheckResult, place_of
from consolidation.focus import Focus
from consolidation.memory import Memory
from consolidation.memory.notes import Claim
from consolidation.scope import Scope
from consolidation.tally import Tally
from consolidation.text.word_diff import substitutions


def model_findings(
    scope: Scope, memory: Memory, result: CheckResult, tally: Tally
) -> Iterator[tuple[Claim, CheckFinding]]:
    """Yield each claim that the model corrects or doubts, and put the cost into `result`."""
    report = night.run(scope, Focus(("check",)))
    result.usage, result.unfinished = report.usage, report.unfinished
    for problem in report.problems:
        tally.problem(problem.path, problem.message)
    for change in report.changes:
        newest = max(change.evidence, key=lambda item: item.time, default=None)
        commit = newest.commit if newest else ""
        for revision in (r for r in change.revisions if r.claim in memory.claims):
            claim, new = memory.claims[revision.claim], revision.new
            value = ", ".join(come for _, come in substitutions(revision.old, new or ""))
            # A revision is kept on one line, so the file's own text comes from the change's edit.
            edited = (e.new for e in change.edits if e.path == claim.path and e.old == claim.text)
            corrected = new and next(edited, None)
            file, line = place_of(memory, claim, result.root)
            found = CheckFinding(
                file, line, claim.text, change.reason, value, corrected, commit, new is not None
            )
            yield claim, found
