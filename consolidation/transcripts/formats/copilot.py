"""GitHub Copilot CLI's `events.jsonl`."""

import re
from pathlib import PurePath

from consolidation.transcripts.events import Source
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.values import Record, lower, record, records, string, text_of

NAME = "copilot-cli"

_ANSWER = re.compile(r"User (?:selected|responded): ")


def recognises(entry: Record) -> bool:
    opening = ("session.start", "session.resume", "user.message", "assistant.message")
    return entry.get("type") in opening and isinstance(entry.get("data"), dict)


def read(entry: Record, log: EventLog) -> None:
    kind, data, at = lower(entry.get("type")), record(entry.get("data")), log.at
    if at.session == log.name == "events":  # Until a record gives the id, use the folder's name.
        at.session = PurePath(log.path).parent.name
    log.start_record(string(entry.get("id")), entry.get("timestamp"))
    call_id, text = string(data.get("toolCallId")), text_of(data.get("content"))
    if kind in ("session.start", "session.resume", "session.context_changed"):
        context = record(data.get("context")) or data
        at.session = string(data.get("sessionId")) or at.session
        at.cwd = string(context.get("cwd")) or at.cwd
        at.branch = string(context.get("branch")) or at.branch
    elif kind == "user.message":
        at.delegated = bool(entry.get("agentId")) or data.get("source") not in (None, "", "user")
        log.message(Source.USER, text)
    elif kind == "assistant.message":
        log.message(Source.ASSISTANT, text)
        for call in records(data.get("toolRequests")):
            tool = string(call.get("name"))
            log.call(string(call.get("toolCallId")), tool, call.get("arguments"))
    elif kind in ("tool.execution_start", "tool.user_requested") and not log.tool_of(call_id):
        log.call(call_id, string(data.get("toolName")), data.get("arguments"))
    elif kind == "tool.execution_complete":
        _result(call_id, data, log)
    elif kind == "session.compaction_complete":
        log.message(Source.INJECTED, string(data.get("summaryContent")))


def _result(call_id: str, data: Record, log: EventLog) -> None:
    """Add a tool's result. The answer to a question that the agent asked is the user's."""
    output = record(data.get("result")).get("content") or record(data.get("error")).get("message")
    text = text_of(output)
    if log.tool_of(call_id) == "ask_user" and (answer := _ANSWER.match(text)):
        log.verbatim(text[answer.end() :])
    else:
        log.result(call_id, text, error=data.get("success") is False)
