"""Keep other web sites away from the Prefect server, and its UI away from other hosts."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("127.0.0.1", "localhost", "::1")
POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
    "form-action 'self'; frame-ancestors 'none'"
)
"""The UI asks an analytics host for its settings even with analytics off. This stops it."""


def guarded(app: ASGIApp) -> ASGIApp:
    """A name that was rebound to loopback fails the Host check, any other page the Origin check."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = POLICY
            await send(message)

        if scope["type"] == "lifespan" or _ours(Headers(scope=scope)):
            await app(scope, receive, with_policy)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            refusal = PlainTextResponse("Only this machine's own pages may ask.", 403)
            await refusal(scope, receive, send)

    return serve


def _ours(headers: Headers) -> bool:
    own = f"http://{headers.get('host', '')}"
    try:
        return urlsplit(own).hostname in LOOPBACK and headers.get("origin", own) == own
    except ValueError:
        return False
