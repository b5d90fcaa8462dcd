"""The routes that show changes: by scope, pending, decided, alone, and in their conversation."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from consolidation.api.views import cards, overview
from consolidation.api.views.conversation import session_around
from consolidation.api.views.paging import page_of
from consolidation.changes.model import Kind, Status
from consolidation.web.rendering import render, scope_name
from consolidation.web.scope_request import InScope, PageNumber, address, same_page

SCOPES_A_PAGE = 50

router = APIRouter()


@router.get("/")
def scopes_page(request: Request, scope: str = "", page: PageNumber = 1) -> Response:
    """List the scopes whose name contains `scope`. A whole name leads straight to its inbox."""
    served = list(request.app.state.server.scopes().values())
    named = [found for found in served if scope in (found.label, found.key)]
    if named or len(served) == 1:
        return RedirectResponse(address((named or served)[0], "inbox"), 303)
    rows = overview.survey([s for s in served if scope.casefold() in scope_name(s).casefold()])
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
    return request.render("change", card=cards.card_of(request.scope, id))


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
