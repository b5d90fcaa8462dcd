"""`dream context`, `mcp`, `hook` and `ingest`: the commands that an agent's session calls."""

import json
import sys
from contextlib import chdir, suppress
from os.path import abspath, lexists
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from consolidation.cli.app import Json, Memory, ScopeName, Transcripts, app, chosen_scope
from consolidation.cli.output import command_for, complain, plain, print_json, progress_bars, say
from consolidation.errors import DreamError
from consolidation.gc_tuning import collect_rarely
from consolidation.tally import Tally, counted


@app.command()
def context(
    task: Annotated[str, Argument(help="Say what the session will work on.")] = "",
    files: Annotated[
        list[str] | None,
        Option("--file", metavar="PATH", help="Name a file that it works on. It may be repeated."),
    ] = None,
    budget: Annotated[
        int | None,
        Option(metavar="N", help="Print at most N tokens. The default is twice the list's budget."),
    ] = None,
    memory: Memory = None,
    scope: ScopeName = None,
    as_json: Json = False,
) -> None:
    """Print what a session should load: the list, then the best notes, pages and turns."""
    from consolidation.api.agent.context import context

    chosen, tally = chosen_scope(memory, scope), Tally()
    # A path is relative to the project, unless it names something in the working directory.
    named = [abspath(file) if chosen.projects and lexists(file) else file for file in files or ()]  # noqa: PTH100
    found = context(chosen, task, budget, tally, files=named)
    if as_json:
        print_json(found)
    else:
        sys.stdout.write(plain(found.text).plain)
    for notice in tally.notices:
        complain(notice, "")


@app.command()
def mcp(memory: Memory = None, scope: ScopeName = None) -> None:
    """Serve the memory to an agent over MCP, on standard input and output."""
    from consolidation.api.agent.mcp_server import mcp_server

    mcp_server(chosen_scope(memory, scope)).run()


@app.command()
def hook(memory: Memory = None, scope: ScopeName = None) -> None:
    """Tell a new session of pending corrections and failed nights.

    Set this as Claude Code's SessionStart hook.
    """
    from consolidation.api.agent.pending import alerts

    try:
        with chdir(_session_directory()):
            chosen = chosen_scope(memory, scope)
        found = alerts(chosen)
    except (DreamError, OSError) as error:  # A hook must never stand in the way of a session.
        complain(error, "")
        return
    if found:
        advice = (f"{sentence} Run: {command_for(chosen, words)}" for sentence, words in found)
        told = " ".join(sentence for sentence, _ in found)
        output = {"hookEventName": "SessionStart", "additionalContext": told}
        print_json({"systemMessage": plain("\n".join(advice)).plain, "hookSpecificOutput": output})


def _session_directory() -> str:
    """Return the session's directory, which Claude Code gives as JSON on standard input."""
    with suppress(ValueError, KeyError, TypeError, OSError):
        if not sys.stdin.isatty() and Path(folder := json.load(sys.stdin)["cwd"]).is_dir():
            return str(folder)
    return "."


@app.command()
def ingest(
    memory: Memory = None,
    scope: ScopeName = None,
    transcripts: Transcripts = None,
    as_json: Json = False,
) -> None:
    """Read new transcripts, so that they can be searched. No note is checked or changed."""
    collect_rarely()
    from consolidation.api import ingest as api

    chosen = chosen_scope(memory, scope, transcripts)
    with progress_bars() as progress:
        tally = api.ingest(chosen, progress)
    if as_json:
        print_json({"sessions": tally.sessions, "events": tally.events, "problems": tally.problems})
        return
    if tally.events:
        say(f"Read {counted(tally.events, 'event')} in {counted(tally.sessions, 'session')}.")
    elif chosen.transcripts:
        say("Nothing new.")
    else:
        say("Nothing new. Name a file or folder of transcripts with --transcripts.")
    for problem in tally.problems:
        say(f"{problem.path}: {problem.message}", "yellow")
