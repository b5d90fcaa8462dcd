"""Hermes's `state.db`. A row is one of OpenAI's messages."""

import re
from collections.abc import Iterator

from consolidation.transcripts.databases.sqlite import Database, StoredSession, ancestor, json_value
from consolidation.transcripts.events import Source
from consolidation.transcripts.formats.messages import read_message
from consolidation.transcripts.log import Log
from consolidation.transcripts.values import Record, decoded, record, string, text_of, word

NAME = "hermes"
TABLES = frozenset({"sessions", "messages"})
FILED_TOGETHER = False

_PROGRAMS = {"cron", "subagent", "tool", "batch", "webhook", "api_server", "homeassistant"}
_NOTICE = re.compile(r"\s*\[(?:CONTEXT |SYSTEM\b|System\b|IMPORTANT:|[^\]\n]*\]\n)")
_BLOCKS_FOLLOW = "\0json:"


def claims(db: Database) -> bool:
    columns = {"session_id", "role", "content", "timestamp"}
    return "messages" in db.tables and db.columns("messages") >= columns


def sessions(db: Database) -> Iterator[StoredSession]:
    listed = db.by_id("sessions")
    parents = {name: _spawner(row, listed) for name, row in listed.items()}
    active = "sum(active)" if "active" in db.columns("messages") else "0"
    for row in db.rows(
        f"SELECT session_id, count(*), max(rowid), {active} FROM messages "
        "GROUP BY 1 ORDER BY min(rowid)"
    ):
        name = string(row["session_id"])
        details = listed.get(name, {}) | {"root": ancestor(parents, name)}
        yield StoredSession(name, row, string(details.get("cwd")), details)


def _spawner(session: Record, listed: dict[str, Record]) -> str:
    """A subagent starts while its parent runs. A continuation starts when its parent has ended."""
    name = string(session.get("parent_session_id"))
    parent = listed.get(name, {})
    ended, started = parent.get("ended_at"), session.get("started_at")
    after_end = isinstance(ended, float) and isinstance(started, float) and started > ended - 1
    return "" if after_end and session.get("source") != "subagent" else name


def rows(db: Database, session: StoredSession) -> list[Record]:
    return db.rows("SELECT * FROM messages WHERE session_id = ? ORDER BY rowid", session.id)


def read(row: Record, session: StoredSession, log: Log) -> None:
    details, at, start = session.details, log.at, log.mark
    at.session, at.delegated = details["root"], details["root"] != session.id
    log.set_headless(word(details.get("source")) in _PROGRAMS)
    if details.get("source") == "email" or details.get("chat_type") not in (None, "", "dm"):
        at.outsider = string(details.get("user_id")) not in log.options.owner_ids
    at.outsider = at.outsider or bool(row.get("observed"))
    log.date(row.get("timestamp"))
    log.identify(string(row.get("id")), shared=False)
    content = row.get("content")
    if isinstance(content, str) and content.startswith(_BLOCKS_FOLLOW):
        content = json_value(content.removeprefix(_BLOCKS_FOLLOW))
    role, output = word(row.get("role")), record(decoded(content))
    if role == "tool" and "output" in output:
        call_id, text = (
            string(row.get("tool_call_id")),
            text_of(output["output"] or output.get("error")),
        )
        log.result(
            call_id, text, error=bool(output.get("exit_code")), tool=string(row.get("tool_name"))
        )
    elif role == "user" and (row.get("display_kind") or _NOTICE.match(text_of(content))):
        log.say(Source.INJECTED, text_of(content))
    else:
        calls = json_value(row.get("tool_calls"))
        read_message(
            row
            | {
                "content": content,
                "name": row.get("tool_name"),
                "tool_calls": calls,
                "timestamp": None,
            },
            log,
        )
    log.rewind(start, rewound=row.get("active") == 0 and not row.get("compacted"))
