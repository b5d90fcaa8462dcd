"""When `review` deletes its form, the diffs must leave SQLite's files, not only its tables."""

import asyncio
import sqlite3
from contextlib import closing
from typing import Any

from prefect.settings import get_current_settings
from sqlalchemy import Engine, event
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from consolidation.scope import database_in


def erasing(app: ASGIApp) -> ASGIApp:
    """Overwrite deleted rows, and empty the write-ahead log when a flow run's input is deleted."""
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
