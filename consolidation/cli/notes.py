"""`dream notes`, `why`, `about` and `export`."""

from dataclasses import asdict
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from rich.text import Text
from typer import Argument, Option

from consolidation.cli.app import Json, Memory, ScopeName, app, chosen_scope, day_option
from consolidation.cli.cards import evidence_lines, print_card
from consolidation.cli.output import (
    VERDICT_STYLES,
    console,
    plain,
    print_json,
    say,
    say_in_one_line,
)
from consolidation.errors import UsageError
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.api.about import ThingCount
    from consolidation.api.notes import HeldClaim, NoteView

AsOf = Annotated[datetime | None, day_option("Show what held at the end of this day.")]
_MOST_THINGS = 40


@app.command()
def notes(
    memory: Memory = None, scope: ScopeName = None, as_of: AsOf = None, as_json: Json = False
) -> None:
    """List the notes with their verdicts."""
    from consolidation.api import notes as api

    chosen = chosen_scope(memory, scope)
    if as_of:
        held = api.as_of(chosen, as_of.date())
        print_json([asdict(claim) for claim in held]) if as_json else _print_held(held)
    elif as_json:
        print_json([note.as_json() for note in api.notes(chosen)])
    elif found := api.notes(chosen):
        for note in found:
            console().print(_headline(note))
            say_in_one_line(note.text, indent=12)
    else:
        say("No notes.")


@app.command()
def why(
    note: Annotated[str, Argument(help="Name a note by its path, id or name, or as FILE:LINE.")],
    memory: Memory = None,
    scope: ScopeName = None,
    as_json: Json = False,
) -> None:
    """Show a note's verdict, its evidence and its history."""
    from consolidation.api import notes as api

    found = api.why(chosen_scope(memory, scope), note)
    if as_json:
        history = [change.as_json() for change in found.history]
        print_json({"notes": [view.as_json() for view in found.notes], "history": history})
        return
    for view in found.notes:
        console().print(_headline(view), plain(view.text), sep="\n")
        if view.support:
            say("\nConfirmed by:", "bold")
            _, *quotes = evidence_lines(view.support, view.text, view.text, "--json has them all")
            console().print(*quotes, sep="\n")
        elif found.reworded and len(found.notes) == 1:
            say(f"\nIt was worded on review, on the evidence of {found.reworded.id}.", "bold")
        else:
            say("\nNothing has confirmed it yet.", "bold")
        say()
    if not found.notes:
        say("This note is no longer in the folder.\n")
    say("History:" if found.history else "No change has touched it.", "bold")
    for change in found.history:
        say()
        print_card(change)


@app.command()
def about(
    name: Annotated[str | None, Argument(help="Name a file, a person or a service.")] = None,
    memory: Memory = None,
    scope: ScopeName = None,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """Show what is known of a file, a person or a service, and its history.

    Without a name, list the things that the notes name most.
    """
    from consolidation.api import about as api

    chosen = chosen_scope(memory, scope)
    if name is None:
        if as_of:
            raise UsageError("--as-of needs a name, as in `dream about staging --as-of DATE`.")
        things = api.things(chosen)
        print_json([asdict(thing) for thing in things]) if as_json else _print_things(things)
        return
    found = api.about(chosen, name, as_of.date() if as_of else None)
    if as_json:
        print_json(found.as_json())
    elif sections := found.sections():
        for heading, lines in sections.items():
            say(f"{heading}:", "bold")
            say("".join(f"  {line}\n" for line in lines))
    else:
        say(found.nothing_known)


@app.command()
def export(
    folder: Annotated[Path, Argument(help="Write the files here.")] = Path("dream-export"),
    format: Annotated[Literal["parquet", "json"], Option(help="Write this format.")] = "parquet",
    events: Annotated[bool, Option("--events", help="Add the stored transcripts.")] = False,
    memory: Memory = None,
    scope: ScopeName = None,
    as_json: Json = False,
) -> None:
    """Write the notes, their evidence and the changes as Parquet or JSON files."""
    from consolidation.api import export as api

    written = api.export(chosen_scope(memory, scope), folder, format, events=events)
    if as_json:
        print_json([{"path": file, "rows": rows} for file, rows in written.items()])
    else:
        say("\n".join(f"{file}: {counted(rows, 'row')}" for file, rows in written.items()))


def _headline(note: "NoteView") -> Text:
    verdict = (f"{note.verdict:12}", VERDICT_STYLES.get(note.verdict, "dim"))
    return Text.assemble(verdict, plain(note.id, "bold"), (f"  {note.dated:%Y-%m-%d}", "dim"))


def _print_held(claims: list["HeldClaim"]) -> None:
    for path, held in groupby(claims, lambda claim: claim.path):
        say(path, "bold")
        for claim in held:
            say(f"  {claim.text}" + (f" (until {claim.until:%Y-%m-%d})" if claim.until else ""))
    if not claims:
        say("No note had been made by then.")


def _print_things(things: list["ThingCount"]) -> None:
    lines = (f"{thing.facts:4}  {thing.name}" for thing in things[:_MOST_THINGS])
    say("\n".join(lines) or "The notes name no file, person or service.")
    if things[_MOST_THINGS:]:
        say(f"--json lists all {len(things):,}.", "dim")
