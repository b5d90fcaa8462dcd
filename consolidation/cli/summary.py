"""What a run says when it ends."""

from collections import Counter
from typing import TYPE_CHECKING

from consolidation.cli.cards import print_list
from consolidation.cli.corrections import correction_lines
from consolidation.cli.output import command_for, say
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.api.report import Report
    from consolidation.changes.model import Change
    from consolidation.scope import Scope
    from consolidation.store.usage import Usage

_LISTED, _CORRECTIONS = 10, 100
_PLURALS = {
    "retire": ("retirement", ""),
    "add": ("new note", ""),
    "page": ("wiki page", ""),
    "inject": ("change to the list", "changes to the list"),
}


def print_summary(scope: "Scope", report: "Report") -> None:
    """Corrections come first, however many pages and repairs there are."""
    from consolidation.api.review import riskiest_first

    changes = riskiest_first(report.changes)
    if not report.estimate:
        _print_established(scope, report, changes)
    read = f"{counted(report.sessions, 'new session')}, {counted(report.events, 'new event')}"
    say(f"Run {report.run}: {read}.", "bold")
    if not (scope.transcripts or scope.projects or report.sessions):
        say("No transcripts are named, so nothing new was read. Give --transcripts.", "yellow")
    if report.estimate:
        say(f"Dry run, nothing was sent. It would take about {cost(report.estimate)}.")
    elif report.usage.calls:
        say(f"It took {cost(report.usage)}.")
    for status, verb in (
        ("applied", "Applied"),
        ("proposed", "Proposed"),
        ("conflict", "In conflict:"),
    ):
        kinds = Counter(str(change.kind) for change in changes if change.status == status)
        if kinds:
            parts = (counted(n, *_PLURALS.get(kind, (kind,))) for kind, n in kinds.items())
            say(f"{verb} {', '.join(parts)}.")
    if not changes and not report.estimate:
        say("No new changes.")
    if leading := [change for change in changes if change.kind in ("merge", "add", "flag")]:
        say()
        print_list(leading[:_LISTED])
        if len(leading) > _LISTED:
            say(f"... and {len(leading) - _LISTED} more.")
    if scope.options.apply == "all" and any(_always_waits(change) for change in changes):
        say("\nFlags, and changes to instruction files or to pages that you edited, always wait.")
    _print_remarks(report)
    _print_next(scope, report)


def _print_established(scope: "Scope", report: "Report", changes: list["Change"]) -> None:
    """How the claims stand, then a line for each correction."""
    counts = report.claims
    if not (total := sum(vars(counts).values())):
        return
    parts = [f"{counts.wrong:,} wrong", *[f"{counts.doubted:,} doubted"] * bool(counts.doubted)]
    parts += [f"{counts.verified:,} verified", f"{counts.uncheckable:,} not checkable"]
    parts += [f"{counts.unchecked:,} not checked yet"] * bool(counts.unchecked)
    say(f"{counted(total, 'claim')}: {', '.join(parts)}", "bold")
    lines = [line for change in changes for line in correction_lines(scope, change)]
    for line in lines[:_CORRECTIONS]:
        say(line)
    if len(lines) > _CORRECTIONS:
        say(f"... and {len(lines) - _CORRECTIONS} more.")
    say()


def _always_waits(change: "Change") -> bool:
    return change.status == "proposed" and (change.kind == "flag" or change.hold == "always")


def cost(usage: "Usage") -> str:
    tokens = counted(usage.input_tokens + usage.output_tokens, "token")
    dollars = f"${usage.cost:.2f}" if usage.cost >= 0.01 or not usage.cost else "under $0.01"
    return f"{counted(usage.calls, 'model call')} and {tokens} ({dollars})"


def _print_remarks(report: "Report") -> None:
    if report.problems or report.notices or report.refused:
        say()
    for problem in report.problems[:_LISTED]:
        say(f"{problem.path}: {problem.message}", "yellow")
    if len(report.problems) > _LISTED:
        say(f"... and {len(report.problems) - _LISTED} more problems; --json lists them.", "yellow")
    if report.refused:
        say(f"{counted(len(report.refused), 'proposal')} failed the evidence checks; see --json.")
    for notice in report.notices:
        say(notice)


def _print_next(scope: "Scope", report: "Report") -> None:
    steps = []
    if report.pending:
        steps.append((f"Review {counted(report.pending, 'pending change')}", "review"))
    if any(change.status == "applied" for change in report.changes):
        steps.append(("Take this run back", f"undo --run {report.run}"))
    say()
    for purpose, words in steps:
        say(f"{purpose}: {command_for(scope, words)}", "bold")
    if report.unfinished:
        say("Some work is left. Run the same command again to carry on.", "bold")
    elif not steps:
        say(f"See how the notes stand: {command_for(scope, 'status')}", "bold")
