"""The chats of Cursor's editor, in its `state.vscdb`."""

from collections.abc import Iterator
from contextlib import suppress

from consolidation.transcripts.databases.sqlite import AgentDatabase, StoredSession, json_value
from consolidation.transcripts.events import Source
from consolidation.transcripts.formats import cursor
from consolidation.transcripts.limits import BadInputError
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.values import Record, decoded, output_of, record, records, string

NAME = "cursor"
TABLES = frozenset({"cursorDiskKV"})
MIXES_PROJECTS = True

_UNDER = "FROM cursorDiskKV WHERE key > ? || ':' AND key < ? || ';'"
_USER = 1


def recognises(db: AgentDatabase) -> bool:
    return db.tables >= TABLES


def sessions(db: AgentDatabase) -> Iterator[StoredSession]:
    for row in db.rows(f"SELECT key {_UNDER} ORDER BY rowid", "composerData", "composerData"):
        name, chat = row["key"].partition(":")[2], _value(db, row["key"])
        prefix = f"bubbleId:{name}"
        (held,) = db.rows(
            f"SELECT count(*) AS n, max(rowid), min(key) AS one {_UNDER}", prefix, prefix
        )
        if not held["n"]:
            continue
        headers = records(chat.get("fullConversationHeadersOnly"))
        order = [string(header.get("bubbleId")) for header in headers]
        workspace = record(record(chat.get("workspaceIdentifier")).get("uri")).get("fsPath")
        first = f"{prefix}:{order[0]}" if order else held["one"]
        cwd = string(workspace or _value(db, first).get("workspaceProjectDir"))
        parent = string(record(chat.get("subagentInfo")).get("parentComposerId"))
        details = {"order": order, "created": chat.get("createdAt")}
        yield StoredSession(name, (held, order, chat.get("lastUpdatedAt")), cwd, details, parent)


def _value(db: AgentDatabase, key: str) -> Record:
    for row in db.rows("SELECT value FROM cursorDiskKV WHERE key = ?", key):
        with suppress(BadInputError):
            return record(json_value(row["value"]))
    return {}


def rows(db: AgentDatabase, session: StoredSession) -> list[Record]:
    """Return a chat's messages. Those that were edited away come last, marked as `dropped`."""
    prefix, order = f"bubbleId:{session.id}", session.details["order"]
    places = {f"{prefix}:{name}": place for place, name in enumerate(order)}
    found = db.rows(f"SELECT key, value {_UNDER} ORDER BY rowid", prefix, prefix)
    found.sort(key=lambda row: places.get(row["key"], len(order)))
    return [row | {"dropped": bool(order) and row["key"] not in places} for row in found]


def read(row: Record, session: StoredSession, log: EventLog) -> None:
    message, start = record(json_value(row["value"])), log.count
    time = message.get("createdAt") or message.get("timestamp")
    log.set_time(time or (None if log.at.time else session.details["created"]))
    cursor.identify_by_text(log)
    text = string(message.get("text") or message.get("rawText"))
    if message.get("type") == _USER and not message.get("isSimulatedMsg"):
        cursor.read_prompt(text, log)
    else:
        log.message(Source.INJECTED if message.get("type") == _USER else Source.ASSISTANT, text)
    call = record(message.get("toolFormerData"))
    if call.get("name") and call.get("result"):
        call_id, result = string(call.get("toolCallId")), record(decoded(call["result"]))
        log.call(call_id, string(call["name"]), call.get("rawArgs") or call.get("params"))
        output = result.get("output") or result.get("contents") or call["result"]
        failed = call.get("status") == "error" or bool(result.get("exitCode"))
        log.result(call_id, output_of(output), error=failed)
    log.rewind(start, rewound=row["dropped"])
