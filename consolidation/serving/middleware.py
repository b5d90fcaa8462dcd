"""Wrap Prefect's server: refuse other web sites, erase deleted forms, and retry a busy SQLite."""

import asyncio
import sqlite3
from contextlib import closing, suppress
from typing import Any
from urllib.parse import urlsplit

from prefect.settings import get_current_settings
from sqlalchemy import Engine, event
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from consolidation.scope import database_in

LOOPBACK = ("127.0.0.1", "localhost", "::1")
POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
    "form-action 'self'; frame-ancestors 'none'"
)
"""The UI asks an analytics host for its settings even with analytics off. This stops it."""
PAUSES = (0.02, 0.05, 0.1, 0.2, *[0.5] * 60)
"""Seconds before each further attempt at a request."""


def guarded(app: ASGIApp) -> ASGIApp:
    """Refuse requests from other sites.

    A name that was rebound to loopback fails the Host check, and any other page the Origin check.
    """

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


def erasing(app: ASGIApp) -> ASGIApp:
    """Overwrite deleted rows, and empty the write-ahead log when a flow run's input is deleted.

    When `review` deletes its form, the diffs must leave SQLite's files as well as its tables.
    """
    event.listen(Engine, "connect", _overwrite_deleted_rows)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def after_erasing(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] < 300:
                await asyncio.to_thread(_empty_log)
            await send(message)

        deleting = scope.get("method") == "DELETE" and scope["path"].startswith("/api/flow_runs/")
        await app(scope, receive, after_erasing if deleting else send)

    return serve


def _overwrite_deleted_rows(connection: Any, record: object) -> None:
    with closing(connection.cursor()) as cursor:
        cursor.execute("PRAGMA secure_delete = ON")


def _empty_log() -> None:
    with closing(sqlite3.connect(database_in(get_current_settings().home), timeout=5)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def retrying(app: ASGIApp) -> ASGIApp:
    """Repeat a request that met a busy SQLite, as Prefect's Python client does and its UI does not.

    Prefect answers 503 when it has rolled a request back and wants it sent again.
    """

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
