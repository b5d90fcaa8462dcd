"""Gemini CLI chats: one JSON document, or a log of changes to it."""

import re
from pathlib import PurePath

from consolidation.transcripts.blocks import read_result
from consolidation.transcripts.events import Source
from consolidation.transcripts.log import Log, digest
from consolidation.transcripts.values import (
    Record,
    blocks,
    output_of,
    record,
    records,
    string,
    text_of,
    word,
)

NAME = "gemini-cli"

_FILES_FOLLOW = "--- Content from referenced files ---"
_WORKSPACE = re.compile(r"Workspace Directories:\**\s*- (.+)|working in the directory: (.+)")
_UUID = re.compile(r"[0-9a-f-]{36}")


def claims(entry: Record) -> bool:
    header = "sessionId" in entry and "projectHash" in entry
    return header or "$set" in entry or entry.get("type") == "gemini"


def read(entry: Record, log: Log) -> None:
    if "projectHash" in entry:
        _header(entry, log)
    seen = log.at.state
    if "$rewindTo" in entry:
        if first := seen.get(string(entry["$rewindTo"])):
            log.rewind(first["start"])
    elif "$set" in entry:
        _reset(records(record(entry["$set"]).get("messages")), log)
    else:
        for message in records(entry.get("messages")) if "projectHash" in entry else [entry]:
            _message(message, log)


def _header(header: Record, log: Log) -> None:
    session, subagent = string(header.get("sessionId")), header.get("kind") == "subagent"
    if subagent and _UUID.fullmatch(folder := PurePath(log.path).parent.name):
        session = folder  # A subagent's chat is filed under its parent's id.
    if session != log.at.session:
        log.begin(session)
    log.at.delegated = subagent
    log.date(header.get("startTime"))


def _reset(messages: list[Record], log: Log) -> None:
    """A list that only lost its end was rewound. One with new messages was compacted."""
    seen, ids = log.at.state, [string(message.get("id")) for message in messages]
    if ids and all(name in seen for name in ids):
        last = max(seen[name]["start"] for name in ids)
        if later := [known["start"] for known in seen.values() if known["start"] > last]:
            log.rewind(min(later))
    for name, message in zip(ids, messages, strict=True):
        if name not in seen:
            _message(message, log)


def _message(message: Record, log: Log) -> None:
    kind, name = word(message.get("type")), string(message.get("id"))
    if kind not in ("user", "gemini"):
        log.unknown += kind not in ("info", "error", "warning")
        return
    log.date(message.get("timestamp"))
    log.identify(name)
    parts = [part for part in blocks(message.get("content")) if not part.get("thought")]
    start, earlier = log.mark, log.at.state.get(name)
    if kind == "user":
        _user(parts, log)
    else:
        log.say(Source.ASSISTANT, text_of(parts))
    said = digest(text_of(parts))
    if earlier and earlier["said"] != said:
        log.rewind(*earlier["words"])
    if name and (not earlier or earlier["said"] != said):
        first = earlier["start"] if earlier else start
        log.at.state[name] = {"start": first, "said": said, "words": [start, log.mark]}
    for call in records(message.get("toolCalls")):
        _call(call, log)


def _user(parts: list[Record], log: Log) -> None:
    attached = False
    for part in parts:
        text = string(part.get("text"))
        if text.startswith("<session_context>") and (found := _WORKSPACE.search(text)):
            log.at.cwd = (found[1] or found[2]).strip()
        if attached:
            log.say(Source.EXTERNAL, text)
            continue
        words, marker, files = text.partition(_FILES_FOLLOW)
        log.user(words)
        log.say(Source.EXTERNAL, files)
        attached = bool(marker)


def _call(call: Record, log: Log) -> None:
    call_id = string(call.get("id"))
    log.call(call_id, string(call.get("name")), call.get("args"))
    for part in blocks(call.get("result")):
        response = record(record(part.get("functionResponse")).get("response"))
        output = response.get("output", response.get("error", response or part.get("text")))
        failed = "error" in response or call.get("status") in ("error", "cancelled")
        read_result(call_id, output_of(output), log, error=failed)
