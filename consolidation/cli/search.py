"""`dream search`."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal

from rich.text import Text
from typer import Argument, Option

from consolidation.cli.app import Json, Memory, ScopeName, app, chosen_scope
from consolidation.cli.output import complain, console, plain, print_json, progress_bars, say
from consolidation.errors import UsageError
from consolidation.tally import Tally

if TYPE_CHECKING:
    from consolidation.api.search import Hit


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
