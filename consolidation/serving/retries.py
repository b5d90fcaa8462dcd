"""Repeat a request that met a busy SQLite, as Prefect's Python client does and its UI does not."""

import asyncio
from contextlib import suppress

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

PAUSES = (0.02, 0.05, 0.1, 0.2, *[0.5] * 60)
"""Seconds before each further attempt."""


def retrying(app: ASGIApp) -> ASGIApp:
    """Prefect answers 503 when it has rolled a request back and wants it sent again."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await app(scope, receive, send)
            return
        with suppress(ClientDisconnect):
            body = await Request(scope, receive).body()
            for pause in PAUSES:
                if await _answered(app, dict(scope), _replaying(body, receive), send):
                    return
                await asyncio.sleep(pause)
            await app(scope, _replaying(body, receive), send)

    return serve


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


async def _answered(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> bool:
    """Pass the response on, unless it is a 503."""
    busy = False

    async def unless_busy(message: Message) -> None:
        nonlocal busy
        busy = busy or message.get("status") == 503
        if not busy:
            await send(message)

    try:
        await app(scope, receive, unless_busy)
    except Exception:  # Starlette raises an error again after it has answered for it.
        if not busy:
            raise
    return not busy
