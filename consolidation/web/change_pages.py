"""The pages about changes: the scopes, an inbox, the history, one change, and its conversation."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from consolidation.api import conversation, inbox, overview
from consolidation.api.paging import page_of
from consolidation.changes.model import Kind, Status
from consolidation.web.rendering import render
from consolidation.web.visits import InScope, PageNumber, address, same_page, site_of
from consolidation.web.wording import scope_name

SCOPES_A_PAGE = 50

router = APIRouter()


@router.get("/")
def scopes_page(request: Request, scope: str = "", page: PageNumber = 1) -> Response:
    """`scope` is a name, which leads straight to its inbox, or a part of one."""
    served = list(site_of(request).scopes().values())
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
        here=lambda **changed: same_page(request, **changed),
    )


@router.get("/s/{key}/inbox")
def inbox_page(visit: InScope, kind: Kind | None = None, page: PageNumber = 1) -> Response:
    return visit.show("inbox", inbox=inbox.pending(visit.scope, kind, page), kind=kind)


@router.get("/s/{key}/history")
def history_page(
    visit: InScope, status: Status | None = None, run: str | None = None, page: PageNumber = 1
) -> Response:
    history = inbox.history(visit.scope, status, run, page)
    return visit.show("history", history=history, status=status, run=run)


@router.get("/s/{key}/change")
def change_page(visit: InScope, id: str) -> Response:
    return visit.show("change", card=inbox.card(visit.scope, id))


@router.get("/s/{key}/session")
def session_page(
    visit: InScope,
    id: str,
    at: Annotated[int, Query(ge=0, lt=2**30)] = 0,
    change: str | None = None,
) -> Response:
    """The conversation around a position, with what a change quotes of it highlighted."""
    stretch = conversation.stretch(visit.scope, id, at, change)
    return visit.show("session", stretch=stretch, session=id, at=at)
