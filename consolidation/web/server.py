"""Put the review page's application together, guard it, and serve it on loopback."""

import os
import re
import secrets
import socket
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Self
from urllib.parse import quote, urlencode

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from filelock import FileLock
from starlette.exceptions import HTTPException

from consolidation.errors import DreamError, UsageError
from consolidation.scope import Scope, dream_home
from consolidation.text.hashing import digest
from consolidation.web import forms, pages
from consolidation.web.rendering import message_page
from consolidation.web.scope_request import ServerState

HOST = "127.0.0.1"
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
_TOKEN = re.compile(rb"[\w-]{43}")
_YEAR = 365 * 24 * 3600
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # With `no-referrer`, a form's Origin would be `null`.
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


class ReviewServer:
    """A context manager that serves the page in a thread.

    `scopes` is called again from time to time, so that new ones appear. Port 0 picks a free one.
    """

    def __init__(self, scopes: Callable[[], Sequence[Scope]], port: int) -> None:
        self.port = port
        self._token = _stored_token()
        config = uvicorn.Config(
            _application(scopes, self._token),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # Addresses hold the token and the words searched for.
            proxy_headers=False,
            server_header=False,
        )
        self._server = uvicorn.Server(config)

    @property
    def address(self) -> str:
        """The address without the token. It works in a browser that has once opened `url`."""
        return f"http://{HOST}:{self.port}/"

    @property
    def url(self) -> str:
        """The address with the token, which lets a browser in."""
        return f"{self.address}?token={self._token}"

    def __enter__(self) -> Self:
        try:
            self._socket = socket.create_server((HOST, self.port))
        except OSError as error:
            raise DreamError(
                f"The review page cannot use port {self.port}: {os.strerror(error.errno or 0)}. "
                "Stop what is using it, or choose another port (--port, or `review_port` under "
                "[schedule] in dream.toml)."
            ) from None
        self.port = self._socket.getsockname()[1]
        self._thread = threading.Thread(
            target=self._server.run, args=([self._socket],), name="review-page", daemon=True
        )
        self._thread.start()
        return self

    def wait(self) -> None:
        """Block until the server stops, or Ctrl-C is pressed."""
        while self._thread.is_alive():  # An interrupted `join` can mark a live thread as ended.
            time.sleep(0.2)

    def __exit__(self, *_: object) -> None:
        """Stop the server, once any decision that is being written is finished."""
        self._server.should_exit = True
        self._thread.join()
        self._socket.close()


def _application(scopes: Callable[[], Sequence[Scope]], token: str) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.server = ServerState(scopes)
    app.middleware("http")(_Guard(token))
    app.mount("/static", StaticFiles(packages=[("consolidation.web", "static")]))
    app.include_router(pages.router)
    app.include_router(forms.router)
    for failure in (DreamError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(failure, _error_page)
    return app


def _error_page(_: Request, error: Exception) -> Response:
    if isinstance(error, UsageError):
        return message_page(404, "That cannot be shown", str(error))
    if isinstance(error, DreamError | OSError):
        return message_page(503, "Something is in the way", str(error))
    status = error.status_code if isinstance(error, HTTPException) else 400
    return message_page(status, "There is no such page", "Check the address, or start again.")


def _stored_token() -> str:
    """Return the token of this `DREAM_HOME`. It is kept in a file, so old links go on working."""
    file = dream_home() / "review-token"
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(file.with_suffix(".lock"), mode=0o600):
            file.touch(mode=0o600)
            if not _TOKEN.fullmatch(file.read_bytes().strip()):
                file.write_text(secrets.token_urlsafe(32), "ascii")
            return file.read_text("ascii").strip()
    except OSError as error:
        raise DreamError(
            f"{file} cannot be written: {error.strerror}. Mend that, or set DREAM_HOME."
        ) from None


class _Guard:
    """Middleware that lets in only the owner's browser, and sets the headers of every response.

    The token keeps out the machine's other users. The Host check defeats DNS rebinding, and the
    Origin check stops other sites from sending forms.
    """

    def __init__(self, token: str) -> None:
        self._token = token
        # All ports of a host share their cookies, so each token has a cookie of its own.
        self._cookie = f"dream-{digest(token)[:8]}"

    async def __call__(
        self, request: Request, call_next: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = self._intercept(request) or await call_next(request)
        response.headers.update(_HEADERS)
        response.headers["Cache-Control"] = "no-cache" if _is_static(request) else "no-store"
        return response

    def _intercept(self, request: Request) -> Response | None:
        """Return a refusal or a redirect, or None if the request may go on to its route."""
        host, reading = request.headers.get("host", ""), request.method in ("GET", "HEAD")
        if not _LOOPBACK.fullmatch(host):
            return message_page(403, "Wrong address", "This page answers only at 127.0.0.1.")
        own = f"http://{host}"
        if request.headers.get("origin", own if reading else None) != own:
            return message_page(403, "Refused", "The request did not come from the review page.")
        if _is_static(request):
            return None
        if reading and self._is_token(request.query_params.get("token")):
            return self._admit(request)
        if self._is_token(request.cookies.get(self._cookie)):
            return None
        return message_page(
            401,
            "Open the link from your terminal",
            "This browser has not been let in yet. `dream serve` and `dream review --web` print a "
            "link that ends in `?token=…`. Open it once in this browser, then reload this page.",
        )

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), self._token.encode())

    def _admit(self, request: Request) -> Response:
        """Trade the token for a cookie, and take it out of the address bar."""
        rest = urlencode([pair for pair in request.query_params.items() if pair[0] != "token"])
        path = quote(request.scope["path"].lstrip("/"))
        response = RedirectResponse(f"/{path}?{rest}".rstrip("?"), 303)
        response.set_cookie(self._cookie, self._token, _YEAR, httponly=True, samesite="lax")
        return response


def _is_static(request: Request) -> bool:
    return bool(request.scope["path"].startswith("/static/"))
