"""`dream context`, `mcp` and `hook`: the commands that an agent's session calls."""

import json
import sys
from contextlib import chdir, suppress
from dataclasses import asdict
from os.path import abspath, lexists
from pathlib import Path
from typing import Annotated

import typer

from consolidation.cli.app import LIVE, Json, Memory, ScopeName, app, chosen_scope
from consolidation.cli.output import command_for, console, plain, print_json
from consolidation.errors import DreamError


@app.command(rich_help_panel=LIVE)
def context(
    task: Annotated[str, typer.Argument(help="What the session will work on.")] = "",
    files: Annotated[
        list[str] | None,
        typer.Option("--file", help="A file that it will work on. Repeats.", metavar="PATH"),
    ] = None,
    budget: Annotated[
        int | None, typer.Option(help="The most tokens. Otherwise twice the list's.", metavar="N")
    ] = None,
    memory: Memory = None,
    scope: ScopeName = None,
    as_json: Json = False,
) -> None:
    """Print what a session should load: the list, then the best notes, pages and turns."""
    from consolidation.api import context as api
    from consolidation.tally import Tally

    tally = Tally()
    chosen = chosen_scope(memory, scope)
    # A path is the project's own, unless it names something from the working directory.
    named = [abspath(file) if chosen.projects and lexists(file) else file for file in files or ()]  # noqa: PTH100
    found = api.context(chosen, task, budget, tally, files=named)
    if as_json:
        print_json(asdict(found))
    else:
        sys.stdout.write(plain(found.text).plain)
    for notice in tally.notices:
        console(stderr=True).print(plain(notice))


@app.command(rich_help_panel=LIVE)
def mcp(memory: Memory = None, scope: ScopeName = None) -> None:
    """Serve the memory to an agent over MCP, on standard input and output."""
    from consolidation.api.mcp import mcp_server

    mcp_server(chosen_scope(memory, scope)).run()


@app.command(rich_help_panel=LIVE)
def hook(memory: Memory = None, scope: ScopeName = None) -> None:
    """Claude Code's SessionStart hook: say when corrections are pending or nights are failing."""
    from consolidation.api.alerts import alerts

    try:
        with chdir(_project()):
            chosen = chosen_scope(memory, scope)
        found = alerts(chosen)
    except (DreamError, OSError) as error:  # A hook must never stand in the way of a session.
        console(stderr=True).print(plain(error))
        return
    if found:
        advice = (f"{sentence} Run: {command_for(chosen, words)}" for sentence, words in found)
        told = " ".join(sentence for sentence, _ in found)
        print_json(
            {
                "systemMessage": plain("\n".join(advice)).plain,
                "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": told},
            }
        )


def _project() -> str:
    """The session's directory, which Claude Code gives as JSON on standard input."""
    with suppress(ValueError, KeyError, TypeError, OSError):
        if not sys.stdin.isatty() and Path(folder := json.load(sys.stdin)["cwd"]).is_dir():
            return str(folder)
    return "."
