"""OpenCode's `opencode.db`, in the tables of version 2 or of version 1.2."""

from collections.abc import Iterator

from consolidation.transcripts.blocks import source_of_role
from consolidation.transcripts.databases.sqlite import (
    AgentDatabase,
    StoredSession,
    json_value,
    root_session,
)
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.values import Record, lower, output_of, record, records, string

NAME = "opencode"
_NEW, _OLD = {"session_v2", "session_message"}, {"session", "message", "part"}
TABLES = frozenset(_NEW | _OLD)
MIXES_PROJECTS = True

_PARTS = "FROM message m JOIN part p ON p.message_id = m.id"


def recognises(db: AgentDatabase) -> bool:
    return db.tables >= _NEW or (db.tables >= _OLD and "directory" in db.columns("session"))


def sessions(db: AgentDatabase) -> Iterator[StoredSession]:
    revisions: dict[str, Record] = {}
    if db.tables >= _OLD:
        updated = "p.time_updated" if "time_updated" in db.columns("part") else "p.rowid"
        query = f"SELECT m.session_id AS id, count(*), max({updated}) {_PARTS} GROUP BY 1"
        revisions |= {row["id"]: row for row in db.rows(query)}
    if db.tables >= _NEW:
        query = "SELECT session_id AS id, count(*), max(time_updated) AS v2 FROM session_message"
        revisions |= {row["id"]: row for row in db.rows(f"{query} GROUP BY 1")}
    listed = db.by_id("session") | db.by_id("session_v2")
    parents = {name: string(row.get("parent_id")) for name, row in listed.items()}
    for name, row in listed.items():
        if revision := revisions.get(name):
            details = {"v2": "v2" in revision, "revert": row.get("revert")}
            cwd, root = string(row.get("directory")), root_session(parents, name)
            yield StoredSession(string(name), (revision, row.get("revert")), cwd, details, root)


def rows(db: AgentDatabase, session: StoredSession) -> list[Record]:
    if session.details["v2"]:
        return db.of_session("session_message", session.id, "seq")
    return db.rows(
        f"SELECT m.id, m.time_created, m.data, p.data AS part {_PARTS} WHERE m.session_id = ? "
        "ORDER BY m.time_created, m.id, p.id",
        session.id,
    )


def read(row: Record, session: StoredSession, log: EventLog) -> None:
    message, at, start = record(json_value(row.get("data"))), log.at, log.count
    log.start_record(string(row.get("id")), row.get("time_created"), shared=False)
    role = lower(row.get("type") or message.get("role"))
    parts = [record(json_value(row["part"]))] if "part" in row else records(message.get("content"))
    for part in parts or [{"type": "text", "text": message.get("text")}]:
        if part.get("type") == "tool":
            _tool(part, log)
        elif part.get("type") == "text":
            made_up = part.get("synthetic") or part.get("ignored") or message.get("summary") is True
            log.message(source_of_role("" if made_up else role), string(part.get("text")))
    undone_from = record(json_value(session.details["revert"])).get("messageID")
    at.state["undone"] = at.state.get("undone") or undone_from == row.get("id")
    log.rewind(start, rewound=at.state["undone"])


def _tool(part: Record, log: EventLog) -> None:
    state, call_id = record(part.get("state")), string(part.get("callID") or part.get("id"))
    if state.get("status") not in ("completed", "error"):
        return
    log.call(call_id, string(part.get("tool") or part.get("name")), state.get("input"))
    failed = state["status"] == "error" or bool(record(state.get("metadata")).get("exit"))
    output = state.get("output") or state.get("content") or state.get("error")
    log.result(call_id, output_of(output), error=failed)
