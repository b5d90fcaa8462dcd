"""What a route works with: the scope that the address names, its links, and its notice."""

import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, Query, Request, Response
from fastapi.responses import RedirectResponse

from consolidation.api.editing.editable import EditableText
from consolidation.api.views import overview
from consolidation.changes.model import Change
from consolidation.errors import UsageError
from consolidation.scope import Scope
from consolidation.web.rendering import render

_FRESH_SECONDS = 15
_NOTICES_KEPT = 50

PageNumber = Annotated[int, Query(ge=1, le=10**9)]


@dataclass(frozen=True)
class Notice:
    """What the next page says about a form that was sent."""

    text: str
    refused: bool = False
    """The request was turned down as a whole, and `text` says why."""
    asked: tuple[EditableText, ...] = ()
    """The summaries that the person has to check before an edit is saved."""
    failed: tuple[Change, ...] = ()
    done: tuple[str, ...] = ()
    opposite: str | None = None
    """The verb that takes back the changes with the ids in `done`."""


class ServerState:
    """All that outlasts a request: the list of scopes, and the notices not yet shown."""

    def __init__(self, list_scopes: Callable[[], Sequence[Scope]]) -> None:
        self._list_scopes, self._listed_at = list_scopes, float("-inf")
        self._scopes: dict[str, Scope] = {}
        self.notices: dict[str, Notice] = {}

    def scopes(self, wanted: str | None = None) -> dict[str, Scope]:
        """Return the scopes by key. Listing a thousand is too slow to do for each request."""
        stale = time.monotonic() - self._listed_at > _FRESH_SECONDS
        if stale or (wanted and wanted not in self._scopes):
            self._scopes = {scope.key: scope for scope in self._list_scopes()}
            self._listed_at = time.monotonic()
        return self._scopes

    def keep(self, notice: Notice) -> str:
        """Keep a notice and return its id, so that its text need not be in an address."""
        for old in list(self.notices)[:-_NOTICES_KEPT]:
            self.notices.pop(old, None)
        self.notices[notice_id := secrets.token_hex(6)] = notice
        return notice_id


class ScopeRequest:
    """A request for something in the scope with this key. FastAPI makes it for `InScope`."""

    def __init__(self, request: Request, key: str) -> None:
        self._request = request
        self._state: ServerState = request.app.state.server
        if not (scope := self._state.scopes(key).get(key)):
            raise UsageError("This page does not serve that scope. It may have left `dream.toml`.")
        self.scope: Scope = scope
        self.url = partial(address, scope)

    def render(self, template: str, /, **context: object) -> Response:
        """Fill a template that extends scoped.html."""
        return render(
            template,
            scope=self.scope,
            url=self.url,
            here=partial(same_page, self._request),
            several=len(self._state.scopes()) > 1,
            waiting=overview.waiting(self.scope),
            notice=self._state.notices.pop(self._request.query_params.get("notice", ""), None),
            **context,
        )

    def redirect(self, back: str, notice: Notice) -> Response:
        """Lead to a page with a notice: to `back` if it is in this scope, or else to the inbox."""
        target = back if back.startswith(self.url("")) else self.url("inbox")
        separator = "&" if "?" in target else "?"
        return RedirectResponse(f"{target}{separator}notice={self._state.keep(notice)}", 303)


InScope = Annotated[ScopeRequest, Depends()]


def address(scope: Scope, view: str, /, **query: object) -> str:
    return _with_query(f"/s/{scope.key}/{view}", query)


def same_page(request: Request, /, **changed: object) -> str:
    """Return the request's own address, with some of its query changed."""
    return _with_query(request.url.path, {**request.query_params, "notice": None, **changed})


def _with_query(path: str, query: dict[str, object]) -> str:
    given = {name: value for name, value in query.items() if value is not None and value != ""}
    return f"{path}?{urlencode(given, errors='replace')}" if given else path
