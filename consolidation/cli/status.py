"""`dream status`."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import typer
from rich.text import Text

from consolidation.cli.app import SET_UP, Json, Memory, ScopeName, app, chosen_scope
from consolidation.cli.output import command_for, console, plain, print_json, say
from consolidation.errors import UsageError
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.api.status import ScopeStatus
    from consolidation.config import Config

_VERDICTS = {"wrong": "red", "outdated": "yellow", "disputed": "cyan", "supported": "green"}
_LISTED = 5


@app.command(rich_help_panel=SET_UP)
def status(memory: Memory = None, scope: ScopeName = None, as_json: Json = False) -> None:
    """Show each scope's sessions, notes, pending changes, budget and last run."""
    from consolidation.api.status import statuses
    from consolidation.config import load_config

    config = load_config()
    scopes = [chosen_scope(memory, scope)] if memory or scope else config.scopes
    if not scopes:
        raise UsageError("No scope is set up. Run `dream init`, or give --memory.")
    found = statuses(scopes)
    if as_json:
        print_json([each.as_json() for each in found])
    else:
        for number, each in enumerate(found):
            say("\n" * bool(number) + each.scope.label, "bold")
            _print(each)
        if not (memory or scope):
            _print_new_projects(config)
    if any(each.error for each in found):
        raise typer.Exit(1)


def _print_new_projects(config: "Config") -> None:
    from consolidation.api.setup import new_projects, spelled

    if not (projects := new_projects(config)):
        return
    say(f"\n{counted(len(projects), 'new project')} with no scope yet", "bold")
    for project in projects[:_LISTED]:
        place = next(iter(project.projects), project.memory)
        say(f"  {spelled(place)} ({counted(project.sessions.total(), 'session')})")
    if len(projects) > _LISTED:
        say(f"  ... and {len(projects) - _LISTED} more.")
    _row("next", Text("dream init", "bold"))


def _row(label: str, text: Text | str) -> None:
    console().print(Text.assemble((f"  {label:10}", "dim"), text))


def _print(found: "ScopeStatus") -> None:
    if found.scope.name:
        _row("memory", plain(found.scope.memory))
    if found.scope.folder:
        _row("", plain(found.scope.folder))
    if found.error:
        return _row("error", plain(found.error, "red"))
    newest = f", the newest on {found.newest_session:%Y-%m-%d}" if found.newest_session else ""
    _row("sessions", f"{found.sessions:,}{newest}")
    _row("notes", _shares(found.notes))
    _row("pending", _shares(found.pending))
    _row("budget", _budget(found))
    _row("last run", _last_run(found))
    for problem in found.problems[:_LISTED]:
        _row("problem", plain(f"{problem.path}: {problem.message}", "yellow"))
    if len(found.problems) > _LISTED:
        _row("", f"... and {len(found.problems) - _LISTED} more; --json lists them.")
    if found.pending or not found.last_run or found.last_run.outcome != "done":
        _row("next", plain(command_for(found.scope, "review" if found.pending else "run"), "bold"))
    return None


def _shares(counts: dict[str, int]) -> Text:
    parts = [Text(f"{n:,} {name}", _VERDICTS.get(name, "")) for name, n in counts.items() if n]
    if not parts:
        return Text("none")
    return Text.assemble(f"{sum(counts.values()):,} (", Text(", ").join(parts), ")")


def _budget(found: "ScopeStatus") -> Text:
    if not (use := found.budget):
        return Text("no injected list")
    text = f"{use.tokens:,} of {use.limit:,} tokens ({use.tokens / use.limit:.0%}) in {use.path}"
    if use.cut_by_host:
        return plain(f"{text}; the agent does not load its end", "red")
    if use.tokens > use.limit and not use.is_set:
        saving = f"`budget = {use.limit}` would save {use.tokens - use.limit:,} in every session"
        return plain(f"{use.tokens:,} tokens in {use.path}; {saving}")
    return plain(text, "yellow" if use.tokens > use.limit else "")


def _last_run(found: "ScopeStatus") -> Text:
    if not (run := found.last_run):
        return Text("never")
    outcome = run.outcome or "running or interrupted"
    text = f"{_local(run.started)}, {run.engine}, {outcome}, {counted(run.changes, 'change')}"
    if run.problems:
        text += f", {counted(run.problems, 'problem')}"
    if run.ended and found.last_night and found.last_night - run.ended > timedelta(minutes=1):
        text += f"; nothing new on {_local(found.last_night)}"
    return plain(text, "" if run.outcome == "done" else "yellow")


def _local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"
