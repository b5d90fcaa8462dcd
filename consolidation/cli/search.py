"""`dream search`."""

import re
import sys
from collections.abc import Iterator
from dataclasses import asdict
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from consolidation.cli.app import READ, Json, Memory, ScopeName, app, chosen_scope
from consolidation.cli.output import console, plain, print_json, progress_bars, say
from consolidation.errors import UsageError
from consolidation.tally import Tally

if TYPE_CHECKING:
    from consolidation.api.search import Hit


@app.command(rich_help_panel=READ, context_settings={"ignore_unknown_options": True})
def search(
    query: Annotated[
        str, typer.Argument(help="Words, a path or an error. `-` reads a query a line.")
    ],
    memory: Memory = None,
    scope: ScopeName = None,
    layer: Annotated[
        Literal["transcripts", "notes", "wiki"] | None, typer.Option(help="Only this layer.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most hits to show.")] = 10,
    source: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SOURCE",
            help="Only events from user, tool, assistant, external or injected. Repeats.",
        ),
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="From this day on.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Up to this day.")] = None,
    neighbours: Annotated[
        int, typer.Option(min=0, metavar="N", help="Also show N events on each side of an event.")
    ] = 0,
    as_json: Json = False,
) -> None:
    """Search transcripts, notes and wiki pages, by keywords and meaning."""
    from consolidation.api import search as api

    chosen, tally = chosen_scope(memory, scope), Tally()
    first, last = _date("--since", since), _date("--until", until)
    for queries in _waiting_lines() if query == "-" else [[query]]:
        with progress_bars() as tally.progress:
            answers = api.search_many(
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
                print_json([asdict(hit, dict_factory=_json_object) for hit in hits])
                continue
            if query == "-":
                say(f"? {asked}", "bold")
            _show(asked, hits)
    for message in (*tally.notices, *(f"{p.path}: {p.message}" for p in tally.problems)):
        console(stderr=True).print(plain(message, "yellow"))


def _date(flag: str, text: str | None) -> date | None:
    if text is None:
        return None
    try:
        return (datetime if ":" in text else date).fromisoformat(text)
    except ValueError:
        raise UsageError(f"{flag} {text!r} is no date. Write it like 2026-03-10.") from None


def _waiting_lines() -> Iterator[list[str]]:
    """The lines that have arrived, so a file is answered in bulk and a program line by line."""
    rest = b""
    while chunk := sys.stdin.buffer.read1():  # type: ignore[union-attr]
        *lines, rest = (rest + chunk).split(b"\n")
        if lines:
            yield [line.decode(errors="replace").strip() for line in lines]
    if rest:
        yield [rest.decode(errors="replace").strip()]


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    return fields | {"time": fields["time"].isoformat(), "score": round(fields["score"], 3)}


def _show(query: str, hits: "list[Hit]") -> None:
    from consolidation.search.excerpts import excerpt

    if not hits:
        say("Nothing found.")
    for hit in hits:
        if hit.path:
            say(f"{'note' if hit.note else 'page'}  {hit.note or hit.path}", "bold cyan")
        else:
            place = f"session {hit.session}, event {hit.position}"
            say(f"{hit.source}  {hit.time:%Y-%m-%d %H:%M}  {place}", "bold cyan")
        for shown in (*hit.before, hit, *hit.after):
            text, words = excerpt(shown.text, query, markdown=not shown.session)
            if shown is not hit:
                say(f"    {shown.source}: {text}", "dim")
                continue
            line = plain(f"  {text}")
            for word in words:
                line.highlight_regex(rf"(?a)(?<![^\W_]){re.escape(word)}(?![^\W_])", "bold")
            console().print(line)
        for correction in hit.corrections:
            say(f"  Pending correction: {correction}", "yellow")
        say()
