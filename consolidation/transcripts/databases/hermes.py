"""Hermes's `state.db`. A row is one of OpenAI's messages."""

import re
from collections.abc import Iterator

from consolidation.transcripts.databases.sqlite import (
    AgentDatabase,
    StoredSession,
    json_value,
    root_session,
)
from consolidation.transcripts.events import Source
from consolidation.transcripts.formats.messages import read_message
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.values import Record, decoded, lower, record, string, text_of

NAME = "hermes"
TABLES = frozenset({"sessions", "messages"})
MIXES_PROJECTS = False

_PROGRAMS = {"cron", "subagent", "tool", "batch", "webhook", "api_server", "homeassistant"}
_NOTICE = re.compile(r"\s*\[(?:CONTEXT |SYSTEM\b|System\b|IMPORTANT:|[^\]\n]*\]\n)")
_BLOCKS_FOLLOW = "\0json:"


def recognises(db: AgentDatabase) -> bool:
    columns = {"session_id", "role", "content", "timestamp"}
    return "messages" in db.tables and db.columns("messages") >= columns


def sessions(db: AgentDatabase) -> Iterator[StoredSession]:
    listed = db.by_id("sessions")
    parents = {name: _spawner(row, listed) for name, row in listed.items()}
    active = "sum(active)" if "active" in db.columns("messages") else "0"
    for row in db.rows(
        f"SELECT session_id, count(*), max(rowid), {active} FROM messages "
        "GROUP BY 1 ORDER BY min(rowid)"
    ):
        name = string(row["session_id"])
        details, root = listed.get(name, {}), root_session(parents, name)
        yield StoredSession(name, row, string(details.get("cwd")), details, root)


def _spawner(session: Record, listed: dict[str, Record]) -> str:
    """Return the parent of a subagent, or "" for any other session.

    A continuation has a parent too, but starts only when that has ended.
    """
    name = string(session.get("parent_session_id"))
    parent = listed.get(name, {})
    ended, started = parent.get("ended_at"), session.get("started_at")
    after_end = isinstance(ended, float) and isinstance(started, float) and started > ended - 1
    return "" if after_end and session.get("source") != "subagent" else name


def rows(db: AgentDatabase, session: StoredSession) -> list[Record]:
    return db.of_session("messages", session.id)


def read(row: Record, session: StoredSession, log: EventLog) -> None:
    details, at, start = session.details, log.at, log.count
    log.set_headless(lower(details.get("source")) in _PROGRAMS)
    if details.get("source") == "email" or details.get("chat_type") not in (None, "", "dm"):
        at.outsider = string(details.get("user_id")) not in log.options.owner_ids
    at.outsider = at.outsider or bool(row.get("observed"))
    log.start_record(string(row.get("id")), row.get("timestamp"), shared=False)
    content = row.get("content")
    if isinstance(content, str) and content.startswith(_BLOCKS_FOLLOW):
        content = json_value(content.removeprefix(_BLOCKS_FOLLOW))
    role, output = lower(row.get("role")), record(decoded(content))
    tool = string(row.get("tool_name"))
    if role == "tool" and "output" in output:
        text, failed = text_of(output["output"] or output.get("error")), output.get("exit_code")
        log.result(string(row.get("tool_call_id")), text, error=bool(failed), tool=tool)
    elif role == "user" and (row.get("display_kind") or _NOTICE.match(text_of(content))):
        log.message(Source.INJECTED, text_of(content))
    else:
        calls = json_value(row.get("tool_calls"))
        fields = {"content": content, "name": tool, "tool_calls": calls, "timestamp": None}
        read_message(row | fields, log)
    log.rewind(start, rewound=row.get("active") == 0 and not row.get("compacted"))
