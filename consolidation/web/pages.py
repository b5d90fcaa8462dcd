"""The routes that read: changes, sessions, notes, facts, the wiki, the list, nights and search."""

from collections import Counter
from datetime import date
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from consolidation.api import listing, notes, quiet, review, search, status
from consolidation.api.about import about, period, things
from consolidation.api.views import cards, overview
from consolidation.api.views.cards import in_context, page_of, session_around
from consolidation.changes.model import Kind, Status, Verdict
from consolidation.errors import UsageError
from consolidation.tally import Tally
from consolidation.web.figures import NARROW, WIDE, charts, graph
from consolidation.web.rendering import page_html, render, scope_name
from consolidation.web.scope_request import InScope, PageNumber, address, same_page

SCOPES_A_PAGE = 50

router = APIRouter()
ROWS, THINGS = 30, 150


@router.get("/")
def scopes_page(request: Request, scope: str = "", page: PageNumber = 1) -> Response:
    """List the scopes whose name contains `scope`. A whole name leads straight to its inbox."""
    served = list(request.app.state.server.scopes().values())
    named = [found for found in served if scope in (found.label, found.key)]
    if named or len(served) == 1:
        return RedirectResponse(address((named or served)[0], "inbox"), 303)
    rows = overview.count_pending(
        [s for s in served if scope.casefold() in scope_name(s).casefold()]
    )
    return render(
        "scopes",
        rows=page_of(rows, page, SCOPES_A_PAGE),
        pending=sum(row.total for row in rows),
        busy=sum(bool(row.total) for row in rows),
        uncounted=sum(row.kinds is None for row in rows),
        wanted=scope,
        address=address,
        here=partial(same_page, request),
    )


@router.get("/s/{key}/inbox")
def inbox_page(request: InScope, kind: Kind | None = None, page: PageNumber = 1) -> Response:
    return request.render("inbox", inbox=cards.inbox_cards(request.scope, kind, page), kind=kind)


@router.get("/s/{key}/history")
def history_page(
    request: InScope, status: Status | None = None, run: str | None = None, page: PageNumber = 1
) -> Response:
    history = cards.history_cards(request.scope, status, run, page)
    return request.render("history", history=history, status=status, run=run)


@router.get("/s/{key}/change")
def change_page(request: InScope, id: str) -> Response:
    (card,) = cards.cards_of(request.scope, review.find(request.scope, [id]))
    return request.render("change", card=card)


@router.get("/s/{key}/session")
def session_page(
    request: InScope,
    id: str,
    at: Annotated[int, Query(ge=0, lt=2**30)] = 0,
    change: str | None = None,
) -> Response:
    """Show the conversation around a position, and highlight what a change quotes of it."""
    stretch = session_around(request.scope, id, at, change)
    return request.render("session", stretch=stretch, session=id, at=at)


@router.get("/s/{key}/notes")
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
    shown = page_of(chosen, page, ROWS)
    return request.render("notes", notes=shown, counts=counts, pinned=pinned, verdict=verdict, q=q)


@router.get("/s/{key}/note")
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


@router.get("/s/{key}/about")
def about_page(request: InScope, name: str = "", as_of: str = "", page: PageNumber = 1) -> Response:
    """Show the facts about one thing or, without a name, list the things that the notes name."""
    if not name.strip():
        paged = page_of(things(request.scope), page, THINGS)
        return request.render("about", about=None, paged=paged)
    try:
        day = date.fromisoformat(as_of) if as_of else None
    except ValueError:
        raise UsageError(f"{as_of!r} is no date. Write it as 2026-06-01.") from None
    found = about(request.scope, name, day)
    facts = page_of(found.facts, page, ROWS)
    return request.render("about", about=found, paged=facts, period=period)


@router.get("/s/{key}/wiki")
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


@router.get("/s/{key}/list")
def list_page(request: InScope, page: PageNumber = 1) -> Response:
    injected = listing.injected(request.scope)
    return request.render("list", injected=injected, entries=page_of(injected.entries, page, ROWS))


@router.get("/s/{key}/nights")
def nights_page(request: InScope, page: PageNumber = 1) -> Response:
    past = status.past_nights(request.scope)
    return request.render(
        "nights",
        nights=page_of(past, page, ROWS),
        charts=charts(past),
        spent=sum(night.usage.cost for night in past),
        last=quiet.last_night(request.scope),
    )


@router.get("/s/{key}/search")
def search_page(request: InScope, q: str = "", layer: str = "") -> Response:
    tally, hits = Tally(), []
    if q := q.strip():
        hits = search.search_memory(request.scope, q, layer=layer or None, limit=ROWS, tally=tally)
    results = [(hit, search.marked_excerpt(hit, q)) for hit in hits]
    return request.render("search", results=results, q=q, layer=layer, warnings=tally.notices)
