"""What a request works with: its scope, the addresses within it, and the notice that it shows."""

import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, Query, Request, Response
from fastapi.responses import RedirectResponse

from consolidation.api import overview
from consolidation.errors import UsageError
from consolidation.scope import Scope
from consolidation.web.notices import Notice
from consolidation.web.rendering import render

_FRESH_SECONDS = 15
_NOTICES_KEPT = 50

PageNumber = Annotated[int, Query(ge=1, le=10**9)]


class Site:
    """All that outlasts a request. No database is among it."""

    def __init__(self, scopes: Callable[[], Sequence[Scope]]) -> None:
        self._list, self._listed_at = scopes, float("-inf")
        self._scopes: dict[str, Scope] = {}
        self.notices: dict[str, Notice] = {}

    def scopes(self, wanted: str | None = None) -> dict[str, Scope]:
        """By key. Expanding a pattern of a thousand is too slow to do for each request."""
        stale = time.monotonic() - self._listed_at > _FRESH_SECONDS
        if stale or (wanted and wanted not in self._scopes):
            self._scopes = {scope.key: scope for scope in self._list()}
            self._listed_at = time.monotonic()
        return self._scopes

    def keep(self, notice: Notice) -> str:
        """Hold a notice for the page that follows a decision, so its text is in no address."""
        for old in list(self.notices)[:-_NOTICES_KEPT]:
            self.notices.pop(old, None)
        self.notices[ticket := secrets.token_hex(6)] = notice
        return ticket


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def address(scope: Scope, view: str, /, **query: object) -> str:
    return with_query(f"/s/{scope.key}/{view}", query)


def with_query(path: str, query: dict[str, object]) -> str:
    given = {name: value for name, value in query.items() if value is not None and value != ""}
    return f"{path}?{urlencode(given, errors='replace')}" if given else path


def same_page(request: Request, /, **changed: object) -> str:
    """The request's own address, with some of its query changed."""
    return with_query(request.url.path, {**request.query_params, "notice": None, **changed})


@dataclass(frozen=True)
class Visit:
    """A request for something in one scope."""

    request: Request
    scope: Scope

    def url(self, view: str, /, **query: object) -> str:
        return address(self.scope, view, **query)

    def show(self, template: str, /, **context: object) -> Response:
        site = site_of(self.request)
        return render(
            template,
            scope=self.scope,
            url=self.url,
            here=lambda **changed: same_page(self.request, **changed),
            several=len(site.scopes()) > 1,
            waiting=overview.waiting(self.scope),
            notice=site.notices.pop(self.request.query_params.get("notice", ""), None),
            **context,
        )

    def go_back(self, back: str, notice: Notice) -> Response:
        """Answer a form by leading to the page that it names, if that is one of ours."""
        target = back if back.startswith(self.url("")) else self.url("inbox")
        ticket = site_of(self.request).keep(notice)
        return RedirectResponse(f"{target}{'&' if '?' in target else '?'}notice={ticket}", 303)


def _visit(request: Request, key: str) -> Visit:
    scope = site_of(request).scopes(key).get(key)
    if scope is None:
        raise UsageError("This page does not serve that scope. It may have left `dream.toml`.")
    return Visit(request, scope)


InScope = Annotated[Visit, Depends(_visit)]
