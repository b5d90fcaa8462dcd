"""`dream about`."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated

import typer

from consolidation.cli.app import READ, Json, Memory, ScopeName, app, chosen_scope
from consolidation.cli.output import print_json, say
from consolidation.errors import UsageError

MOST_LISTED = 40


@app.command(rich_help_panel=READ)
def about(
    name: Annotated[
        str | None,
        typer.Argument(help="A file, a person or a service. Without one, the most named."),
    ] = None,
    memory: Memory = None,
    scope: ScopeName = None,
    as_of: Annotated[
        datetime | None,
        typer.Option(help="What held on that day.", formats=["%Y-%m-%d"], metavar="DATE"),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show what is known of a file, a person or a service, and its history."""
    from consolidation.api import about as api

    chosen = chosen_scope(memory, scope)
    if name is None:
        if as_of:
            raise UsageError("--as-of needs a name, as in `dream about staging --as-of DATE`.")
        things = api.things(chosen)
        if as_json:
            return print_json([asdict(thing) for thing in things])
        for thing in things[:MOST_LISTED]:
            say(f"{thing.facts:4}  {thing.name}")
        if things[MOST_LISTED:]:
            say(f"--json lists all {len(things):,}.", "dim")
        return None if things else say("The notes name no file, person or service.")
    found = api.about(chosen, name, as_of.date() if as_of else None)
    if as_json:
        return print_json(found.as_json())
    sections = found.sections()
    for heading, lines in sections.items():
        say(f"{heading}:", "bold")
        say("".join(f"  {line}\n" for line in lines))
    return None if sections else say(found.nothing_known)
