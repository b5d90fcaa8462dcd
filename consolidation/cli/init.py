"""`dream init`."""

import os
import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from consolidation.cli.app import SET_UP, Json, app
from consolidation.cli.engine_choice import offer_engines
from consolidation.cli.output import console, plain, print_json, say
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.api.setup import Finding, Setup

_LISTED = 10
_OUTCOMES = {
    "new": ("new", "green"),
    "extended": ("extended", "green"),
    "unchanged": ("already set up", "dim"),
    "removed": ("removed by you, and not added again", "dim"),
}


@app.command(rich_help_panel=SET_UP)
def init(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what is found, and write nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Find your agents' projects, and write dream.toml. A rerun only adds what is new."""
    from consolidation.api.setup import set_up, spelled

    setup = set_up(dry_run=dry_run)
    if as_json:
        return print_json(_as_json(setup, dry_run))
    for finding in setup.findings:
        _print_finding(finding)
    if not setup.findings:
        say(f"No agent's notes were found in {', '.join(map(spelled, setup.searched))}.\n")
    _print_left_out(setup)
    for notice in setup.notices:
        say(notice, "yellow")
    if setup.changed:
        say(f"{'Would write' if dry_run else 'Wrote'} {spelled(setup.path)}.")
    else:
        say(f"Nothing new for {spelled(setup.path)}.")
    if not dry_run and sys.stdin.isatty() and sys.stdout.isatty():
        offer_engines(setup.path)
    return say(_next_step(setup, dry_run), "bold")


def _as_json(setup: "Setup", dry_run: bool) -> dict[str, object]:
    return {
        "config": setup.path,
        "written": setup.changed and not dry_run,
        "scopes": [
            {"name": found.name, "outcome": found.outcome} | vars(found.project)
            for found in setup.findings
        ],
        "left_out": [asdict(left) for left in setup.left_out],
        "notices": setup.notices,
    }


def _print_finding(finding: "Finding") -> None:
    from consolidation.api.setup import spelled

    project = finding.project
    console().print(Text.assemble(plain(finding.name, "bold"), "  ", _OUTCOMES[finding.outcome]))
    held = (counted(count, f"{host} session") for host, count in project.sessions.items())
    say(f"  {'found':14}{', '.join(held)}")
    rows = {"added": list(finding.added)}
    if finding.outcome == "new":
        rows = {
            "projects": project.projects,
            "memory": [project.memory],
            "instructions": project.instructions,
            "transcripts": project.transcripts,
        }
    for label, paths in rows.items():
        for number, path in enumerate(paths):
            say(f"  {'' if number else label:14}{spelled(path)}")
    say()


def _print_left_out(setup: "Setup") -> None:
    from consolidation.api.setup import spelled

    if not setup.left_out:
        return
    say("Left out", "bold")
    for left in sorted(setup.left_out, key=lambda left: -left.sessions)[:_LISTED]:
        say(f"  {spelled(left.path)} ({counted(left.sessions, 'session')}): {left.reason}")
    if len(setup.left_out) > _LISTED:
        say(f"  ... and {len(setup.left_out) - _LISTED} more; --json lists them.")
    say()


def _next_step(setup: "Setup", dry_run: bool) -> str:
    program, here = os.environ.get("DREAM_PROGRAM", "dream"), Path.cwd().resolve()
    usable = [finding for finding in setup.findings if finding.outcome != "removed"]
    if dry_run and setup.changed:
        return f"Next: {program} init"
    if not usable:
        return f"Next: add a scope to that file, or try `{program} demo`."
    if any(here.is_relative_to(path) for found in usable for path in found.project.projects):
        command = "run"
    else:
        busiest = max(usable, key=lambda finding: finding.project.sessions.total())
        command = f"run --scope {shlex.quote(busiest.name)}"
    return f"Next, see what a night proposes: {program} {command}"
