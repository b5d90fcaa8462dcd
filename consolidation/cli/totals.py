"""What `dream run --all-scopes` says when it ends."""

from typing import TYPE_CHECKING

from consolidation.cli.output import say
from consolidation.cli.summary import cost
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.api.all_scopes import Outcome, Totals

_LISTED = 5


def print_totals(night: "Totals") -> None:
    """A line for each scope with its problems, then the whole night's cost and next steps."""
    for outcome in night.outcomes:
        _print_outcome(outcome)
    failed = sum(bool(outcome.error) for outcome in night.outcomes)
    left = sum(not outcome.is_done for outcome in night.outcomes) - failed
    counts = {"done": len(night.outcomes) - failed - left, "unfinished": left, "failed": failed}
    say(f"\nRun {night.run}: {', '.join(f'{n:,} {e}' for e, n in counts.items() if n)}.", "bold")
    if night.estimate:
        say(f"Dry run, nothing was sent. It would take about {cost(night.estimate)}.")
    elif night.usage.calls:
        say(f"It took {cost(night.usage)}.")
    reports = [outcome.report for outcome in night.outcomes]
    if pending := sum(report.pending for report in reports):
        say(f"Review {counted(pending, 'pending change')}: dream review --all-scopes", "bold")
    if any(change.status == "applied" for report in reports for change in report.changes):
        say(f"Take this run back: dream undo --run {night.run} --all-scopes", "bold")
    if left:
        say("Some work is left. Run the same command again to carry on.", "bold")


def _print_outcome(outcome: "Outcome") -> None:
    name, report = outcome.scope.label, outcome.report
    if outcome.error:
        say(f"{name}: failed. {outcome.error}", "red")
        return
    applied = sum(change.status == "applied" for change in report.changes)
    parts = [counted(report.sessions, "new session"), counted(len(report.changes), "change")]
    parts += [f"{applied:,} applied"] * bool(applied)
    parts += [f"{report.pending:,} pending"] * bool(report.pending)
    parts += ["held for review"] * report.held + ["unfinished"] * report.unfinished
    say(f"{name}: {', '.join(parts)}.", "yellow" if report.unfinished else "")
    for problem in report.problems[:_LISTED]:
        say(f"  {problem.path}: {problem.message}", "yellow")
    if len(report.problems) > _LISTED:
        say(f"  ... and {len(report.problems) - _LISTED} more; --json lists them.", "yellow")
