"""`dream status`, `doctor`, `reconnect` and `remove`."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.text import Text
from typer import Argument, Exit, Option

from consolidation.cli.app import (
    Engine,
    Json,
    Memory,
    ScopeName,
    Transcripts,
    Yes,
    app,
    chosen_scope,
    named_or_all_scopes,
)
from consolidation.cli.output import (
    IN_JSON,
    VERDICT_STYLES,
    command_for,
    confirmed,
    console,
    plain,
    print_json,
    say,
    say_first,
)
from consolidation.errors import DreamError, UsageError
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.api.doctor import Diagnosis
    from consolidation.api.status import BudgetUse, ScopeStatus

_STATE_STYLES = {"ok": "green", "warning": "yellow", "failed": "red"}
_MOST_LISTED = 5
StoreName = Annotated[
    str | None, Argument(metavar="[STORE]", help="Name a store that `dream doctor` lists.")
]


@app.command()
def status(memory: Memory = None, scope: ScopeName = None, as_json: Json = False) -> None:
    """Show each scope's sessions, notes, pending changes, budget and last run."""
    from consolidation.api import status as api

    found = [api.status(chosen) for chosen in named_or_all_scopes(memory, scope)]
    if as_json:
        print_json([each.as_json() for each in found])
    else:
        for number, each in enumerate(found):
            say("\n" * bool(number) + each.scope.label, "bold")
            _print_status(each)
        if not (memory or scope):
            _print_new_projects()
    raise Exit(1 if any(each.error for each in found) else 0)


@app.command()
def doctor(
    memory: Memory = None,
    scope: ScopeName = None,
    transcripts: Transcripts = None,
    engine: Engine = None,
    ask: Annotated[bool, Option("--ask", help="Send the model one tiny request.")] = False,
    as_json: Json = False,
) -> None:
    """Check the configuration, store, index, model and key, and say what to mend."""
    found, heading = [], ""
    for label, check in _diagnoses(memory, scope, transcripts or [], engine, ask):
        found.append(asdict(check) | {"scope": label})
        if not as_json:
            if label != heading:
                say(f"\n{(heading := label)}", "bold")
            state = (f"{check.state:9}", _STATE_STYLES[check.state])
            console().print(Text.assemble(state, f"{check.name:13}", plain(check.message)))
    if as_json:
        print_json(found)
    raise Exit(1 if any(check["state"] == "failed" for check in found) else 0)


def _diagnoses(
    memory: Path | None, name: str | None, transcripts: list[Path], engine: str | None, ask: bool
) -> Iterator[tuple[str, "Diagnosis"]]:
    """Check the configuration, then the named scope or every one. Each comes with its label."""
    from consolidation.api.doctor import Diagnosis, doctor, orphaned_stores
    from consolidation.config import Config, load_config
    from consolidation.config.settings import Settings

    try:
        config = load_config()
    except UsageError as error:
        yield "", Diagnosis("config", "failed", str(error))
        config, name = Config(Settings()), None
    else:
        if config.scopes or memory:
            yield "", Diagnosis("config", "ok", f"{config.path or 'None is needed with --memory.'}")
        else:
            yield "", Diagnosis("config", "warning", "No scope is set up. Run `dream init`.")
        yield from (("", check) for check in orphaned_stores(config.scopes))
    for scope in [config.scope(name, memory, transcripts)] if memory or name else config.scopes:
        for check in doctor(scope.with_options(engine=engine), ask=ask):
            yield scope.label, check


def _print_new_projects() -> None:
    from consolidation.api.setup import new_projects
    from consolidation.config import load_config
    from consolidation.config.editing import spelled

    if projects := new_projects(load_config()):
        say(f"\n{counted(len(projects), 'new project')} with no scope yet", "bold")
        places = ((next(iter(p.projects), p.memory), p.sessions.total()) for p in projects)
        lines = (f"{spelled(place)} ({counted(count, 'session')})" for place, count in places)
        say_first(_MOST_LISTED, lines, indent=2)
        _row("next", Text("dream init", "bold"))


def _row(label: str, text: Text | str) -> None:
    console().print(Text.assemble((f"  {label:10}", "dim"), text))


def _print_status(found: "ScopeStatus") -> None:
    if found.scope.name:
        _row("memory", plain(found.scope.memory))
    if found.scope.folder:
        _row("", plain(found.scope.folder))
    if found.error:
        _row("error", plain(found.error, "red"))
        return
    newest = f", the newest on {found.newest_session:%Y-%m-%d}" if found.newest_session else ""
    _row("sessions", f"{found.sessions:,}{newest}")
    _row("notes", _total_and_parts(found.notes))
    _row("pending", _total_and_parts(found.pending))
    _row("budget", _budget(found.budget) if found.budget else "no injected list")
    _row("last run", _last_run(found))
    for problem in found.problems[:_MOST_LISTED]:
        _row("problem", plain(f"{problem.path}: {problem.message}", "yellow"))
    if more := len(found.problems[_MOST_LISTED:]):
        _row("", f"... and {more} more{IN_JSON}.")
    if found.pending or not found.last_run or found.last_run.outcome != "done":
        _row("next", plain(command_for(found.scope, "review" if found.pending else "run"), "bold"))


def _total_and_parts(counts: dict[str, int]) -> Text | str:
    parts = [Text(f"{n:,} {name}", VERDICT_STYLES.get(name, "")) for name, n in counts.items() if n]
    total = f"{sum(counts.values()):,}"
    return Text.assemble(total, " (", Text(", ").join(parts), ")") if parts else "none"


def _budget(use: "BudgetUse") -> Text:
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
    started, outcome = run.started.astimezone(), run.outcome or "running or interrupted"
    text = f"{started:%Y-%m-%d %H:%M}, {run.engine}, {outcome}, {counted(run.changes, 'change')}"
    if run.problems:
        text += f", {counted(run.problems, 'problem')}"
    if run.ended and found.last_night and found.last_night - run.ended > timedelta(minutes=1):
        text += f"; nothing new on {found.last_night.astimezone():%Y-%m-%d %H:%M}"
    return plain(text, "" if run.outcome == "done" else "yellow")


@app.command()
def reconnect(
    store: StoreName = None,
    new: Annotated[bool, Option("--new", help="Start with an empty store instead.")] = False,
    memory: Memory = None,
    scope: ScopeName = None,
    as_json: Json = False,
) -> None:
    """Give a memory that has moved the store that it had before."""
    from consolidation.api import scopes as api

    if bool(store) == new:
        raise UsageError("Give either a store that `dream doctor` lists, or --new.")
    chosen = chosen_scope(memory, scope)
    api.reconnect(chosen, store)
    if as_json:
        print_json({"scope": chosen.label, "store": chosen.state})
    else:
        say(f"{chosen.label} has {'an empty store' if new else 'its store again'}.", "bold")


@app.command()
def remove(
    store: StoreName = None,
    yes: Yes = False,
    memory: Memory = None,
    scope: ScopeName = None,
    as_json: Json = False,
) -> None:
    """Delete a scope's store, or one that no scope has. Your notes stay."""
    from consolidation.api import scopes as api

    if store and (memory or scope):
        raise UsageError("Give a store or a scope, not both.")
    chosen = None if store else chosen_scope(memory, scope)
    folder = api.state_folder(chosen) if chosen else api.store_named(store or "")
    if not as_json:
        say(f"This deletes {folder}: the stored and recorded transcripts, the history of changes,")
        say("and the record of what was rejected or forgotten. The memory folder stays as it is.")
    agreed = yes or (not as_json and confirmed("Remove it?"))
    if agreed:
        api.remove_state(folder)
    if as_json:
        print_json({"store": folder, "removed": agreed})
    if not agreed:
        raise DreamError("Nothing was removed. Answer y, or give --yes.")
    if not as_json:
        say("Removed.", "bold")
        if chosen and chosen.name:
            say(f"Take {chosen.name} out of {chosen.config}, or its next night starts afresh.")
