"""Goose's `sessions.db`."""

from collections.abc import Iterator

from consolidation.transcripts.blocks import read_block
from consolidation.transcripts.databases.sqlite import AgentDatabase, StoredSession, json_value
from consolidation.transcripts.events import Source
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.values import Record, lower, record, records, string, text_of

NAME = "goose"
TABLES = frozenset({"sessions", "messages"})
MIXES_PROJECTS = True


def recognises(db: AgentDatabase) -> bool:
    return db.tables >= TABLES and "content_json" in db.columns("messages")


def sessions(db: AgentDatabase) -> Iterator[StoredSession]:
    listed = db.by_id("sessions")
    query = "SELECT session_id, count(*), max(rowid) FROM messages GROUP BY 1 ORDER BY min(rowid)"
    for row in db.rows(query):
        details = listed.get(row["session_id"], {})
        cwd = string(details.get("working_dir"))
        yield StoredSession(string(row["session_id"]), row, cwd, details)


def rows(db: AgentDatabase, session: StoredSession) -> list[Record]:
    return db.of_session("messages", session.id)


def read(row: Record, session: StoredSession, log: EventLog) -> None:
    kind = lower(session.details.get("session_type"))
    log.at.delegated = kind in ("sub_agent", "scheduled", "hidden")
    # A compaction writes every row again, under a new id.
    log.start_record("", row.get("created_timestamp"), shared=False)
    source = Source.USER if lower(row.get("role")) == "user" else Source.ASSISTANT
    if record(json_value(row.get("metadata_json"))).get("userVisible") is False:
        source = Source.INJECTED
    for block in records(json_value(row.get("content_json"))):
        call_id = string(block.get("id"))
        if block.get("type") == "toolRequest":
            call = record(record(block.get("toolCall")).get("value"))
            log.call(call_id, string(call.get("name")), call.get("arguments"))
        elif block.get("type") == "toolResponse":
            _result(call_id, record(block.get("toolResult")), log)
        else:
            read_block(block, source, log)


def _result(call_id: str, result: Record, log: EventLog) -> None:
    """Add a tool's result, without the second copy that many tools write for the screen."""
    value = result.get("value")
    parts = records(record(value).get("content", value))
    shown = [p for p in parts if record(p.get("annotations")).get("audience") != ["user"]]
    failed = result.get("status") == "error" or record(value).get("isError") is True
    log.result(call_id, text_of(shown or result.get("error")), error=failed)
