"""The `dream check` command, and its output for people and for GitHub Actions."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from consolidation.cli.app import BaseUrl, Command, Engine, Json, MaxCost, Model, app
from consolidation.cli.output import complain, plain, print_json, say
from consolidation.gc_tuning import collect_rarely
from consolidation.tally import counted
from consolidation.text.sentences import one_line

if TYPE_CHECKING:
    from consolidation.api.check import CheckFinding, CheckResult


@app.command()
def check(
    paths: Annotated[
        list[Path] | None,
        Argument(help="Files or folders. Otherwise all that agents load.", metavar="PATH..."),
    ] = None,
    fix: Annotated[bool, Option("--fix", help="Make the proved edits here.")] = False,
    base: Annotated[
        str | None, Option(help="Only what commits since it made stale.", metavar="REF")
    ] = None,
    github: Annotated[
        bool, Option("--github", help="Add annotations, as is done in GitHub Actions.")
    ] = False,
    engine: Engine = None,
    model: Model = None,
    base_url: BaseUrl = None,
    command: Command = None,
    max_cost: MaxCost = None,
    as_json: Json = False,
) -> None:
    """Check this repository's CLAUDE.md, AGENTS.md and their kin against its code and history."""
    from consolidation.api.check import check
    from consolidation.scope import Scope

    collect_rarely()
    flags = Scope(Path.cwd()).with_options(
        engine=engine, model=model, base_url=base_url, command=command, max_cost=max_cost
    )
    if engine:  # The user's `redact` patterns keep text from a model here too.
        from consolidation.config import load_config

        settings = load_config().settings
        tables = (settings, *settings.scopes.values())
        flags = flags.with_options(redact=[shape for table in tables for shape in table.redact])
    result = check(Path.cwd(), paths or (), base=base, fix=fix, options=flags.options)
    if as_json:
        print_json(result)
    else:
        _print(result, github or os.environ.get("GITHUB_ACTIONS") == "true")
    is_left = any(finding.proved and not finding.fixed for finding in result.findings)
    raise Exit(1 if is_left or result.unfinished else 0)


def _print(result: "CheckResult", annotate: bool) -> None:
    for finding in result.findings:
        place = f"{os.path.relpath(result.root / finding.file)}:{finding.line}"
        state = " (fixed)" if finding.fixed else "" if finding.proved else " (a doubt)"
        say(f"{_inert(place)}  {_inert(finding.claim)}", "bold")
        say(f"  - {_verdict(finding)}{state}")
        if annotate:
            print(_annotation(finding))
    for problem in result.problems:
        complain(f"{problem.path}: {problem.message}")
    for notice in result.notices:
        say(notice, "yellow")
    if not result.files:
        return
    faults = [finding for finding in result.findings if finding.proved]
    fixed = sum(finding.fixed for finding in faults)
    fixable = sum(finding.corrected is not None for finding in faults) - fixed
    summary = f"{counted(result.claims, 'claim')} in {counted(len(result.files), 'file')}: "
    summary += f"{len(faults)} proved wrong" + f", {fixed} fixed" * bool(fixed) + "."
    say(summary + f" `dream check --fix` corrects {fixable}." * bool(fixable))
    if result.usage:
        say(f"The model's {counted(result.usage.calls, 'call')} cost ${result.usage.cost:.2f}.")


def _verdict(finding: "CheckFinding") -> str:
    value = f"Now: {finding.value}. " if finding.value else ""
    commit = f"commit {finding.commit[:7]}" if finding.commit != "staged" else "staged"
    return _inert(f"{value}{finding.reason}" + f" ({commit})" * bool(finding.commit))


def _inert(text: str) -> str:
    """Join the text into one line, so that GitHub takes none of it for a command."""
    return one_line(text).replace("##[", "## [")


def _annotation(finding: "CheckFinding") -> str:
    """Return the command that makes GitHub show the finding beside its line."""

    def escaped(text: str, signs: str) -> str:
        return "".join(f"%{ord(c):02X}" if c in signs else c for c in plain(text).plain)

    level = "error" if finding.proved and not finding.fixed else "warning"
    file, message = escaped(finding.file, "%\n:,"), escaped(_verdict(finding), "%")
    return f"::{level} file={file},line={finding.line},title=Stale instruction::{message}"
