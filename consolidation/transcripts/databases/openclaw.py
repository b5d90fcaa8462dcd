"""OpenClaw's `openclaw-agent.sqlite`. A row holds what a line of a pi session does."""

import io
from collections.abc import Iterator
from typing import cast

from consolidation.transcripts import limits
from consolidation.transcripts.databases.sqlite import AgentDatabase, StoredSession, json_value
from consolidation.transcripts.formats import pi
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.unpacking import Stream, Unpacker
from consolidation.transcripts.values import Record, lower, record, string

NAME = "openclaw"
_ARCHIVES, _COLD = "session_transcript_archives", "session_transcript_cold_archives"
_REWRITES = "transcript_rewrite_watermarks"
TABLES = frozenset(
    {"transcript_events", "session_windows", "session_nodes", _REWRITES, _ARCHIVES, _COLD}
)
MIXES_PROJECTS = False

_IN_COLD_STORAGE = "it is in OpenClaw's cold storage. Open it in OpenClaw to have it read"


def recognises(db: AgentDatabase) -> bool:
    return "transcript_events" in db.tables


def sessions(db: AgentDatabase) -> Iterator[StoredSession]:
    windows, rewrites = db.by_id("session_windows", "session_id"), db.by_id(_REWRITES, "session_id")
    nodes = db.by_id("session_nodes", "session_key")

    def details(row: Record) -> Record:
        window = windows.get(row["session_id"], row)
        return window | {"via": nodes.get(window.get("session_key"), {}).get("created_via")}

    if _ARCHIVES in db.tables:  # What the user deleted is left out.
        query = (
            f"SELECT session_id, session_key, generation FROM {_ARCHIVES} WHERE reason = 'reset'"
        )
        for row in db.rows(f"{query} ORDER BY created_at"):
            archived = details(row) | {"archive": row["generation"]}
            yield StoredSession(f"{row['session_id']} {row['generation']}", "", "", archived)
    for row in db.rows(
        "SELECT session_id, count(*), max(seq) FROM transcript_events "
        "GROUP BY 1 ORDER BY min(rowid)"
    ):
        revision = row, rewrites.get(row["session_id"], {}).get("generation")
        yield StoredSession(string(row["session_id"]), revision, "", details(row))
    for row in db.rows(f"SELECT session_id FROM {_COLD}") if _COLD in db.tables else ():
        yield StoredSession(string(row["session_id"]), "", unreadable=_IN_COLD_STORAGE)


def rows(db: AgentDatabase, session: StoredSession) -> Iterator[Record]:
    name = session.details["session_id"]
    if "archive" not in session.details:
        yield from db.of_session("transcript_events", name, "seq")
        return
    query = f"SELECT archive_blob FROM {_ARCHIVES} WHERE session_id = ? AND generation = ?"
    for row in db.rows(query, name, session.details["archive"]):
        stream = _unpacked(row["archive_blob"])
        while line := stream.readline(limits.RECORD_BYTES + 1):
            yield {"event_json": line.strip()}


def read(row: Record, session: StoredSession, log: EventLog) -> None:
    text = row.get("event_json") or _unpacked(row.get("event_zstd")).read(limits.RECORD_BYTES + 1)
    entry, details, at = record(json_value(text)), session.details, log.at
    kinds = {*lower(details.get("session_key")).split(":")[2:], lower(details.get("chat_type"))}
    at.session = string(details["session_id"])
    at.state["group"] = at.state.get("group") or not kinds.isdisjoint(("group", "channel"))
    at.delegated = bool(
        details["via"] in ("spawn", "cron", "plugin", "internal")
        or not kinds.isdisjoint(("subagent", "cron", "hook"))
        or details.get("hook_external_content_source")
    )
    if entry.get("type") == "session":
        at.cwd = string(entry.get("cwd"))
    else:
        pi.read({"timestamp": row.get("created_at")} | entry, log)


def _unpacked(cell: object) -> Stream:
    data = cell if isinstance(cell, bytes) else string(cell).encode()
    return Unpacker(len(data)).plain(cast(Stream, io.BufferedReader(io.BytesIO(data))))
