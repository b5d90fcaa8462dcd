"""`dream init`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.text import Text
from typer import Option

from consolidation.cli.app import Json, app
from consolidation.cli.output import (
    IN_JSON,
    ask,
    console,
    plain,
    print_json,
    program,
    progress_bars,
    say,
    say_first,
)
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.api.setup import ProjectOutcome, Setup
    from consolidation.llm.health import AvailableEngine

_OUTCOMES = {
    "new": ("new", "green"),
    "extended": ("extended", "green"),
    "unchanged": ("already set up", "dim"),
    "removed": ("removed by you, and not added again", "dim"),
}


@app.command()
def init(
    dry_run: Annotated[bool, Option("--dry-run", help="Show it all, and write nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Find your agents' projects, and write dream.toml.

    A later run only adds what is new.
    """
    from consolidation.api.setup import set_up
    from consolidation.config.editing import spelled

    setup = set_up(dry_run=dry_run)
    if as_json:
        scopes = [{"name": p.name, "outcome": p.outcome} | vars(p.project) for p in setup.projects]
        file = {"config": setup.path, "written": setup.changed and not dry_run}
        print_json(file | {"scopes": scopes, "left_out": setup.left_out, "notices": setup.notices})
        return
    for found in setup.projects:
        _print_project(found)
    if not setup.projects:
        say(f"No agent's notes were found in {', '.join(map(spelled, setup.searched))}.\n")
    if left_out := sorted(setup.left_out, key=lambda left: -left.sessions):
        say("Left out", "bold")
        lines = (
            f"{spelled(o.path)} ({counted(o.sessions, 'session')}): {o.reason}" for o in left_out
        )
        say_first(10, lines, indent=2, hint=IN_JSON)
        say()
    for notice in setup.notices:
        say(notice, "yellow")
    verb = "Nothing new for" if not setup.changed else "Would write" if dry_run else "Wrote"
    say(f"{verb} {spelled(setup.path)}.")
    if not dry_run and sys.stdin.isatty() and sys.stdout.isatty():
        _offer_engines(setup.path)
    say(_next_step(setup, dry_run), "bold")


def _print_project(found: "ProjectOutcome") -> None:
    from consolidation.config.editing import spelled

    project = found.project
    console().print(Text.assemble(plain(found.name, "bold"), "  ", _OUTCOMES[found.outcome]))
    sessions = (counted(count, f"{host} session") for host, count in project.sessions.items())
    say(f"  {'found':14}{', '.join(sessions)}")
    rows = {"added": list(found.added)}
    if found.outcome == "new":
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


def _next_step(setup: "Setup", dry_run: bool) -> str:
    usable = [found for found in setup.projects if found.outcome != "removed"]
    if dry_run and setup.changed:
        return f"Next: {program()} init"
    if not usable:
        return f"Next: add a scope to that file, or try `{program()} demo`."
    step, here = f"Next, see what a night proposes: {program()} run", Path.cwd().resolve()
    if any(here.is_relative_to(path) for found in usable for path in found.project.projects):
        return step
    busiest = max(usable, key=lambda found: found.project.sessions.total())
    return f"{step} --scope {shlex.quote(busiest.name)}"


def _offer_engines(path: Path) -> None:
    """Ask which engine should judge, unless the file says. Only an answer changes the file."""
    from consolidation.api.first_night import first_night_costs
    from consolidation.api.setup import set_options
    from consolidation.config import load_config
    from consolidation.config.editing import spelled
    from consolidation.llm.health import available_engines

    config = load_config(path)
    scopes = [scope for scope in config.scopes if "engine" not in scope.options.model_fields_set]
    if not scopes:
        return
    if not (engines := list(available_engines())):
        say("No model's key or program was found, so nights run offline. See docs/engines.md.")
        return
    with progress_bars() as progress:
        costs = first_night_costs(scopes, [engine.settings for engine in engines], progress)
    say("\nWho should judge your notes?", "bold")
    say("  0  No model: free, sends nothing, and corrects only what can be proved")
    for number, (engine, cost) in enumerate(zip(engines, costs, strict=True), 1):
        say(f"  {number}  {engine.label}: {_price(engine, cost)}")
    say("A model is sent your notes, and redacted parts of your sessions and code.")
    say(f"A run stops at ${config.settings.max_cost:.2f} (`max_cost`), and the next carries on.")
    if settings := _ask_for_engine(engines):
        set_options(path, settings)
        say(f"Set the {settings['engine']} engine in {spelled(path)}.\n")
    else:
        say("None was chosen, so nights run offline. `dream init` will ask again.\n")


def _price(engine: "AvailableEngine", cost: float) -> str:
    if not cost:
        return "a first night is free"
    dollars = f"about ${cost:.2f}" if cost >= 0.01 else "under $0.01"
    if engine.is_subscription:
        return f"a first night uses your plan's quota, worth {dollars}"
    return f"a first night costs {dollars}{', depending on the model' * engine.needs_model}"


def _ask_for_engine(engines: list["AvailableEngine"]) -> dict[str, str] | None:
    numbered = {str(number): engine for number, engine in enumerate(engines, 1)}
    while answer := ask("Type a number, or press Enter to decide later: "):
        if answer == "0":
            return {"engine": "offline"}
        if engine := numbered.get(answer):
            if not engine.needs_model:
                return engine.settings
            model = ask("The model's name: ")
            return engine.settings | {"model": model} if model and model.isprintable() else None
    return None
