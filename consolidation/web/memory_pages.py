"""The routes that show what memory holds: notes, facts, the wiki, the list, nights and search."""

import re
from collections import Counter
from datetime import date
from pathlib import PurePosixPath

from fastapi import APIRouter, Response

from consolidation.api import (
    listing,
    notes,
    quiet,
    search,
    status,
)
from consolidation.api.about import about, period, things
from consolidation.api.views import cards
from consolidation.api.views.conversation import in_context
from consolidation.api.views.paging import page_of
from consolidation.changes.model import Verdict
from consolidation.errors import UsageError
from consolidation.search.excerpts import excerpt
from consolidation.tally import Tally
from consolidation.web.chart import charts
from consolidation.web.graph import NARROW, WIDE, graph
from consolidation.web.markdown import page_html
from consolidation.web.scope_request import InScope, PageNumber

ROWS, THINGS = 30, 150

router = APIRouter(prefix="/s/{key}")


@router.get("/notes")
def notes_page(request: InScope, verdict: str = "", q: str = "", page: PageNumber = 1) -> Response:
    """List the notes, the worst verdict first. The filter `verdict` may also be `pinned`."""
    pinned = listing.pinned(request.scope)
    found = [
        note
        for note in notes.notes(request.scope)
        if q.casefold() in f"{note.path}\n{note.title}\n{note.text}".casefold()
    ]
    found.sort(key=lambda note: list(Verdict).index(note.verdict))
    counts = Counter[str](note.verdict for note in found)
    counts.update("pinned" for note in found if note.id in pinned)
    chosen = [
        note
        for note in found
        if verdict in ("", note.verdict) or (verdict == "pinned" and note.id in pinned)
    ]
    return request.render(
        "notes",
        notes=page_of(chosen, page, ROWS),
        counts=counts,
        pinned=pinned,
        verdict=verdict,
        q=q,
    )


@router.get("/note")
def note_page(request: InScope, id: str, page: PageNumber = 1) -> Response:
    """Show one note, or all those of a file, with the evidence and the changes to that file."""
    story = notes.why(request.scope, id)
    shown = page_of(story.notes, page, ROWS)
    return request.render(
        "note",
        name=id.partition("#")[0],
        notes=shown,
        support=in_context(request.scope, [note.support[-3:] for note in shown.items]),
        history=cards.cards_of(request.scope, story.history[::-1][:ROWS]),
        reworded=story.reworded,
        older=max(len(story.history) - ROWS, 0),
        pinned=listing.pinned(request.scope),
    )


@router.get("/about")
def about_page(request: InScope, name: str = "", as_of: str = "", page: PageNumber = 1) -> Response:
    """Show the facts about one thing or, without a name, list the things that the notes name."""
    if not name.strip():
        return request.render(
            "about", about=None, paged=page_of(things(request.scope), page, THINGS)
        )
    try:
        day = date.fromisoformat(as_of) if as_of else None
    except ValueError:
        raise UsageError(f"{as_of!r} is no date. Write it as 2026-06-01.") from None
    found = about(request.scope, name, day)
    return request.render(
        "about", about=found, paged=page_of(found.facts, page, ROWS), period=period
    )


@router.get("/wiki")
def wiki_page(request: InScope, path: str = "") -> Response:
    """Show a wiki page with a graph of its links. Without a path, show the index."""
    pages = notes.pages(request.scope)
    page = next((page for page in pages if path in ("", page.path)), None)
    if page is None and path:
        raise UsageError(f"The wiki has no page {path!r}. It may have been renamed or undone.")
    if page is None:
        return request.render("wiki", page=None)
    index = pages[0] if PurePosixPath(pages[0].path).stem.startswith("index") else None
    subjects = [other for other in pages if other is not index]
    addresses = {file: request.url("note", id=file) for file in page.notes}
    addresses |= {file: request.url("wiki", path=file) for file in page.pages}
    around = [o for o in subjects if o is page or o.path in page.pages or page.path in o.pages]
    return request.render(
        "wiki",
        page=page,
        is_index=page is index,
        html=page_html(page.text, page.path, addresses),
        graphs=[graph(subjects if page is index else around, width) for width in (WIDE, NARROW)],
    )


@router.get("/list")
def list_page(request: InScope, page: PageNumber = 1) -> Response:
    injected = listing.injected(request.scope)
    return request.render("list", injected=injected, entries=page_of(injected.entries, page, ROWS))


@router.get("/nights")
def nights_page(request: InScope, page: PageNumber = 1) -> Response:
    past = status.past_nights(request.scope)
    return request.render(
        "nights",
        nights=page_of(past, page, ROWS),
        charts=charts(past),
        spent=sum(night.usage.cost for night in past),
        last=quiet.last_night(request.scope),
    )


@router.get("/search")
def search_page(request: InScope, q: str = "", layer: str = "") -> Response:
    tally, hits = Tally(), []
    if q := q.strip():
        hits = search.search_memory(request.scope, q, layer=layer or None, limit=ROWS, tally=tally)
    results = [(hit, _marked(*excerpt(hit.text, q, markdown=not hit.session))) for hit in hits]
    return request.render("search", results=results, q=q, layer=layer, warnings=tally.notices)


def _marked(text: str, matching: set[str]) -> list[tuple[str, bool]]:
    """Cut the text into pieces, each with whether it is one of the matching words."""
    if not matching:
        return [(text, False)]
    words = "|".join(map(re.escape, sorted(matching, key=len, reverse=True)))
    pieces = re.split(rf"(?<![A-Za-z0-9])({words})(?![A-Za-z0-9])", text)
    return [(piece, index % 2 == 1) for index, piece in enumerate(pieces)]
