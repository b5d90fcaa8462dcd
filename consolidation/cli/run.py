"""`dream run`, and the summary that it prints for one scope or for all."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from difflib import SequenceMatcher
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Exit, Option

from consolidation.cli.app import (
    AllScopes,
    BaseUrl,
    Command,
    Engine,
    Json,
    MaxCost,
    Memory,
    Model,
    ScopeName,
    Transcripts,
    app,
    chosen_scope,
    day_option,
)
from consolidation.cli.cards import print_list
from consolidation.cli.output import IN_JSON, command_for, print_json, progress_bars, say, say_first
from consolidation.errors import UsageError
from consolidation.focus import STAGES, Focus
from consolidation.gc_tuning import collect_rarely
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.api.all_scopes import Outcome, Totals
    from consolidation.changes.model import Change, Evidence
    from consolidation.scope import Scope
    from consolidation.stages.report import Report

_MOST_CHANGES, _MOST_CORRECTIONS = 10, 100
_VERBS = {"applied": "Applied", "proposed": "Proposed", "conflict": "In conflict:"}
_NOUNS = {
    "retire": ("retirement", ""),
    "add": ("new note", ""),
    "page": ("wiki page", ""),
    "inject": ("change to the list", "changes to the list"),
}
_UNFINISHED = "Some work is left. Run the same command again to carry on."


@app.command()
def run(
    memory: Memory = None,
    scope: ScopeName = None,
    all_scopes: AllScopes = False,
    transcripts: Transcripts = None,
    apply: Annotated[
        Literal["none", "safe", "all"] | None,
        Option(help="Apply these changes at once. Safe ones are repairs, the wiki and the list."),
    ] = None,
    budget: Annotated[
        int | None, Option(metavar="TOKENS", help="Fit the injected list to this size.")
    ] = None,
    engine: Engine = None,
    model: Model = None,
    learn_model: Annotated[
        str | None, Option(metavar="NAME", help="Read sessions with this model.")
    ] = None,
    base_url: BaseUrl = None,
    command: Command = None,
    context_tokens: Annotated[
        int | None, Option(metavar="TOKENS", help="Fit requests to a context of this size.")
    ] = None,
    max_cost: MaxCost = None,
    batch: Annotated[
        bool, Option("--batch", help="Send requests in batches, which are slower and cost half.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate the cost, and send nothing.")
    ] = False,
    dump: Annotated[
        Path | None, Option(metavar="FOLDER", help="Make a dry run, and write each request here.")
    ] = None,
    since: Annotated[datetime | None, day_option("Skip the sessions before this day.")] = None,
    stage: Annotated[
        list[str] | None,
        Option(metavar="NAME", help=f"Run only one of {', '.join(STAGES)}. It may be repeated."),
    ] = None,
    note: Annotated[str | None, Option(metavar="PATH", help="Check only this note.")] = None,
    again: Annotated[bool, Option("--again", help="Judge even if nothing has changed.")] = False,
    as_json: Json = False,
) -> None:
    """Check the notes against the project and its sessions, and propose changes.

    By default no note is written until you accept a change.
    """
    from consolidation.api import night

    flags = {
        "apply": apply,
        "budget": budget,
        "engine": engine,
        "model": model,
        "learn_model": learn_model,
        "base_url": base_url,
        "command": command,
        "context_tokens": context_tokens,
        "max_cost": max_cost,
        "batch": batch or None,
        "since": since and since.date(),
    }
    focus = Focus(tuple(stage or ()), note, again, dry_run or dump is not None, dump)
    collect_rarely()
    if all_scopes:
        from consolidation.api.all_scopes import run_all
        from consolidation.config import load_config

        if memory or scope or transcripts or note:
            others = "--memory, --scope, --transcripts or --note"
            raise UsageError(f"--all-scopes cannot be combined with {others}.")
        with progress_bars() as progress:
            totals = run_all(load_config(), flags, focus, progress)
        print_json(totals.as_json()) if as_json else _print_totals(totals)
        raise Exit(0 if all(outcome.is_done for outcome in totals.outcomes) else 1)
    chosen = chosen_scope(memory, scope, transcripts).with_options(**flags)
    with progress_bars() as progress:
        report = night.run(chosen, focus, progress)
    print_json(report.as_json()) if as_json else _print_summary(chosen, report)
    raise Exit(1 if report.unfinished else 0)


def _print_summary(scope: "Scope", report: "Report") -> None:
    """Print one scope's run, with the corrections first and the next steps last."""
    from consolidation.api.review import riskiest_first

    changes = riskiest_first(report.changes)
    if not report.estimate:
        _print_claims(scope, report, changes)
    read = f"{counted(report.sessions, 'new session')}, {counted(report.events, 'new event')}"
    say(f"Run {report.run}: {read}.", "bold")
    if not (scope.transcripts or scope.projects or report.sessions):
        say("No transcripts are named, so nothing new was read. Give --transcripts.", "yellow")
    _print_cost(report)
    for status, verb in _VERBS.items():
        if kinds := Counter(str(change.kind) for change in changes if change.status == status):
            parts = (counted(n, *_NOUNS.get(kind, (kind,))) for kind, n in kinds.items())
            say(f"{verb} {', '.join(parts)}.")
    if not changes and not report.estimate:
        say("No new changes.")
    if listed := [change for change in changes if change.kind in ("merge", "add", "flag")]:
        say()
        print_list(listed[:_MOST_CHANGES])
        if more := len(listed[_MOST_CHANGES:]):
            say(f"... and {more} more.")
    held = (c for c in changes if c.kind == "flag" or c.hold == "always")
    if scope.options.apply == "all" and any(change.status == "proposed" for change in held):
        say("\nFlags, and changes to instruction files or to pages that you edited, always wait.")
    _print_problems(report)
    _print_next_steps(scope, report)


def _print_totals(totals: "Totals") -> None:
    for outcome in totals.outcomes:
        _print_scope_line(outcome)
    failed = sum(bool(outcome.error) for outcome in totals.outcomes)
    left = sum(not outcome.is_done for outcome in totals.outcomes) - failed
    counts = {"done": len(totals.outcomes) - failed - left, "unfinished": left, "failed": failed}
    say(f"\nRun {totals.run}: {', '.join(f'{n:,} {e}' for e, n in counts.items() if n)}.", "bold")
    _print_cost(totals)
    reports = [outcome.report for outcome in totals.outcomes]
    if pending := sum(report.pending for report in reports):
        say(f"Review {counted(pending, 'pending change')}: dream review --all-scopes", "bold")
    if any(change.status == "applied" for report in reports for change in report.changes):
        say(f"Take this run back: dream undo --run {totals.run} --all-scopes", "bold")
    if left:
        say(_UNFINISHED, "bold")


def _print_scope_line(outcome: "Outcome") -> None:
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
    problems = (f"{problem.path}: {problem.message}" for problem in report.problems)
    say_first(5, problems, "yellow", indent=2, hint=IN_JSON)


def _print_cost(run: "Report | Totals") -> None:
    usage = run.estimate or run.usage
    tokens = counted(usage.input_tokens + usage.output_tokens, "token")
    dollars = f"${usage.cost:.2f}" if usage.cost >= 0.01 or not usage.cost else "under $0.01"
    cost = f"{counted(usage.calls, 'model call')} and {tokens} ({dollars})"
    if run.estimate:
        say(f"Dry run, nothing was sent. It would take about {cost}.")
    elif usage.calls:
        say(f"It took {cost}.")


def _print_problems(report: "Report") -> None:
    if report.problems or report.notices or report.refused:
        say()
    problems = (f"{problem.path}: {problem.message}" for problem in report.problems)
    say_first(10, problems, "yellow", hint=f" problems{IN_JSON}")
    if report.refused:
        say(f"{counted(len(report.refused), 'proposal')} failed the evidence checks; see --json.")
    for notice in report.notices:
        say(notice)


def _print_next_steps(scope: "Scope", report: "Report") -> None:
    steps = []
    if report.pending:
        pending = counted(report.pending, "pending change")
        steps.append(f"Review {pending}: {command_for(scope, 'review')}")
    if any(change.status == "applied" for change in report.changes):
        steps.append(f"Take this run back: {command_for(scope, f'undo --run {report.run}')}")
    if report.unfinished:
        steps.append(_UNFINISHED)
    say()
    say("\n".join(steps) or f"See how the notes stand: {command_for(scope, 'status')}", "bold")


def _print_claims(scope: "Scope", report: "Report", changes: list["Change"]) -> None:
    """Print the number of claims with each verdict, and then a line for each correction."""
    counts = report.claims
    if not (total := sum(vars(counts).values())):
        return
    parts = [f"{counts.wrong:,} wrong", *[f"{counts.doubted:,} doubted"] * bool(counts.doubted)]
    parts += [f"{counts.verified:,} verified", f"{counts.uncheckable:,} not checkable"]
    parts += [f"{counts.unchecked:,} not checked yet"] * bool(counts.unchecked)
    say(f"{counted(total, 'claim')}: {', '.join(parts)}", "bold")
    say_first(_MOST_CORRECTIONS, (line for c in changes for line in _correction_lines(scope, c)))
    say()


def _correction_lines(scope: "Scope", change: "Change") -> Iterator[str]:
    """Yield lines such as `MEMORY.md:20  "Current version: V7" -> V9  (src/schema.ts:131)`."""
    from consolidation.api.editing.editable import claim_groups

    for revision in (r for copies in claim_groups(change) for r in copies if r.new is not None):
        old, new = _changed_words(revision.old, revision.new or "")
        source = f"  ({_best_source(change.evidence, new)})" if change.evidence else ""
        yield f'{_short_path(scope, revision.path)}:{revision.line}  "{old}" -> {new}{source}'


def _changed_words(old: str, new: str) -> tuple[str, str]:
    """Return the words that change, after the two that lead up to them, and their replacement."""
    ours, theirs = (text.replace("**", "").split() for text in (old, new))
    steps = [s for s in SequenceMatcher(None, ours, theirs, False).get_opcodes() if s[0] != "equal"]
    if theirs and steps:
        (_, first, _, start, _), (_, _, last, _, end) = steps[0], steps[-1]
        if first == last or start == end:  # Words only come or go, so both sides need context.
            first, start, last, end = max(first - 1, 0), max(start - 1, 0), last + 1, end + 1
        ours, theirs = ours[max(first - 2, 0) : last], theirs[start:end]
    old, new = (shorten(" ".join(words), 60, placeholder=" …") for words in (ours, theirs))
    return old, new or "removed"


def _best_source(evidence: tuple["Evidence", ...], new: str) -> str:
    """Say where the quote stands that holds most of the new words."""
    parts = re.findall(r"\d+|[^\W\d]+", new.lower())
    item = max(
        evidence, key=lambda e: (sum(p in e.quote.lower() for p in parts), e.line > 0, e.time)
    )
    if item.line:
        return f"{item.file}:{item.line}"
    return f"commit {item.commit[:7]}" if item.commit else f"{item.source}, {item.time:%Y-%m-%d}"


def _short_path(scope: "Scope", path: str) -> str:
    """Name an instruction file by its path in the project, and not by the way from the memory."""
    file = (scope.root / path).resolve()
    projects = (p for p in map(Path.resolve, scope.projects) if file.is_relative_to(p))
    project = next(projects, None) if path.startswith("../") else None
    return file.relative_to(project).as_posix() if project else path
