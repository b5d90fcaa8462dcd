"""`dream notes`, `why`, `about`, `export` and `search`."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from datetime import date, datetime
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from rich.text import Text
from typer import Argument, Option

from consolidation.cli.app import Json, Memory, ScopeName, app, chosen_scope, day_option
from consolidation.cli.cards import evidence_lines, print_card
from consolidation.cli.output import (
    VERDICT_STYLES,
    complain,
    console,
    plain,
    print_json,
    progress_bars,
    say,
    say_in_one_line,
)
from consolidation.errors import UsageError
from consolidation.tally import Tally, counted

if TYPE_CHECKING:
    from consolidation.api.about import ThingCount
    from consolidation.api.notes import HeldClaim, NoteView
    from consolidation.api.search import Hit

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
        print_json(held) if as_json else _print_held(held)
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
        print_json(things) if as_json else _print_things(things)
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
    from consolidation.api import notes as api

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


@app.command(context_settings={"ignore_unknown_options": True})  # A query may look like a flag.
def search(
    query: Annotated[
        str, Argument(help="Give words, a path or an error. `-` reads a query from each line.")
    ],
    memory: Memory = None,
    scope: ScopeName = None,
    layer: Annotated[
        Literal["transcripts", "notes", "wiki"] | None, Option(help="Search only this layer.")
    ] = None,
    limit: Annotated[int, Option(metavar="N", min=1, help="Show at most N hits.")] = 10,
    source: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Search only events of user, tool, assistant, external or injected. "
            "It may be repeated.",
        ),
    ] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="Search from this day on.")] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="Search up to this day.")] = None,
    neighbours: Annotated[
        int, Option(metavar="N", min=0, help="Also show N events on each side of an event.")
    ] = 0,
    as_json: Json = False,
) -> None:
    """Search transcripts, notes and wiki pages, by keywords and meaning."""
    from consolidation.api.search import search_many

    chosen, tally = chosen_scope(memory, scope), Tally()
    first, last = _date("--since", since), _date("--until", until)
    for queries in _arrived_lines() if query == "-" else [[query]]:
        with progress_bars() as tally.progress:
            answers = search_many(
                chosen,
                queries,
                layer=layer,
                limit=limit,
                sources=source,
                since=first,
                until=last,
                neighbours=neighbours,
                tally=tally,
            )
        for asked, hits in zip(queries, answers, strict=True):
            if as_json:
                print_json([asdict(hit, dict_factory=_with_rounded_score) for hit in hits])
                continue
            if query == "-":
                say(f"? {asked}", "bold")
            for hit in hits:
                _print_hit(hit, asked)
            if not hits:
                say("Nothing found.")
    for message in (*tally.notices, *(f"{p.path}: {p.message}" for p in tally.problems)):
        complain(message, "yellow")


def _date(flag: str, text: str | None) -> date | None:
    try:
        return None if text is None else (datetime if ":" in text else date).fromisoformat(text)
    except ValueError:
        raise UsageError(f"{flag} {text!r} is no date. Write it like 2026-03-10.") from None


def _arrived_lines() -> Iterator[list[str]]:
    """Yield the input lines that have arrived, so a file is answered in bulk and a pipe at once."""
    rest = b""
    while chunk := sys.stdin.buffer.read1():  # type: ignore[union-attr]
        *lines, rest = (rest + chunk).split(b"\n")
        if lines:
            yield [line.decode(errors="replace").strip() for line in lines]
    if rest:
        yield [rest.decode(errors="replace").strip()]


def _with_rounded_score(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: round(value, 3) if name == "score" else value for name, value in fields}


def _print_hit(hit: "Hit", query: str) -> None:
    from consolidation.api.search import marked_excerpt

    if hit.path:
        say(f"{'note' if hit.note else 'page'}  {hit.note or hit.path}", "bold cyan")
    else:
        place = f"session {hit.session}, event {hit.position}"
        say(f"{hit.source}  {hit.time:%Y-%m-%d %H:%M}  {place}", "bold cyan")
    for shown in (*hit.before, hit, *hit.after):
        parts = marked_excerpt(shown, query)
        if shown is hit:
            styled = (plain(text, "bold" if matches else "") for text, matches in parts)
            console().print(Text.assemble("  ", *styled))
        else:
            say(f"    {shown.source}: {''.join(text for text, _ in parts)}", "dim")
    for correction in hit.corrections:
        say(f"  Pending correction: {correction}", "yellow")
    say()
