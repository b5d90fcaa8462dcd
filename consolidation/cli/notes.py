"""`dream notes` and `dream why`."""

from dataclasses import asdict
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from consolidation.cli.app import READ, Json, Memory, ScopeName, app, chosen_scope
from consolidation.cli.cards import print_card
from consolidation.cli.evidence import evidence_lines
from consolidation.cli.output import console, plain, print_json, say

if TYPE_CHECKING:
    from consolidation.api.notes import Fact, NoteView

_VERDICTS = {"wrong": "red", "outdated": "yellow", "disputed": "cyan", "supported": "green"}


@app.command(rich_help_panel=READ)
def notes(
    memory: Memory = None,
    scope: ScopeName = None,
    as_of: Annotated[
        datetime | None,
        typer.Option(help="What was held true on that day.", formats=["%Y-%m-%d"], metavar="DATE"),
    ] = None,
    as_json: Json = False,
) -> None:
    """List the notes with their verdicts."""
    from consolidation.api import notes as api

    chosen = chosen_scope(memory, scope)
    if as_of:
        return _print_facts(api.as_of(chosen, as_of.date()), as_json)
    found = api.notes(chosen)
    if as_json:
        return print_json([note.as_json() for note in found])
    for note in found:
        text = plain(" " * 12 + " ".join(note.text.split()), "dim")
        text.truncate(max(console().width, 40), overflow="ellipsis")
        console().print(_headline(note), text, sep="\n")
    return None if found else say("No notes.")


def _print_facts(facts: list["Fact"], as_json: bool) -> None:
    if as_json:
        return print_json([asdict(fact) for fact in facts])
    for path, held in groupby(facts, lambda fact: fact.path):
        say(path, "bold")
        for fact in held:
            say(f"  {fact.text}" + (f" (until {fact.until:%Y-%m-%d})" if fact.until else ""))
    return None if facts else say("No note had been made by then.")


def _headline(note: "NoteView") -> Text:
    verdict = (f"{note.verdict:12}", _VERDICTS.get(note.verdict, "dim"))
    return Text.assemble(verdict, plain(note.id, "bold"), (f"  {note.dated:%Y-%m-%d}", "dim"))


@app.command(rich_help_panel=READ)
def why(
    note: Annotated[str, typer.Argument(help="A note's path, id or name, or FILE:LINE.")],
    memory: Memory = None,
    scope: ScopeName = None,
    as_json: Json = False,
) -> None:
    """Show a note's verdict, its evidence and its history."""
    from consolidation.api import notes as api

    story = api.why(chosen_scope(memory, scope), note)
    if as_json:
        history = [change.as_json() for change in story.history]
        print_json({"notes": [view.as_json() for view in story.notes], "history": history})
        return
    for view in story.notes:
        console().print(_headline(view), plain(view.text), sep="\n")
        if view.support:
            say("\nConfirmed by:", "bold")
            quotes = evidence_lines(view.support, view.text, view.text, "--json has them all")
            console().print(*list(quotes)[1:], sep="\n")
        elif story.reworded and len(story.notes) == 1:
            say(f"\nIt was worded on review, on the evidence of {story.reworded.id}.", "bold")
        else:
            say("\nNothing has confirmed it yet.", "bold")
        say()
    if not story.notes:
        say("This note is no longer in the folder.\n")
    say("History:" if story.history else "No change has touched it.", "bold")
    for change in story.history:
        say()
        print_card(change)
