"""Let in only the owner's browser, and only for requests that the page itself makes.

The token keeps out the machine's other users. The Host check defeats DNS rebinding, and the Origin
check stops other sites from sending forms.
"""

import re
import secrets
from collections.abc import Awaitable, Callable
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from filelock import FileLock

from consolidation.errors import DreamError
from consolidation.scope import dream_home
from consolidation.text.hashing import digest
from consolidation.web.rendering import message_page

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


def stored_token() -> str:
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


class Guard:
    """Middleware that checks Host, Origin and token, and sets the headers of every response."""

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
