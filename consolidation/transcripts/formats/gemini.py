"""Gemini CLI chats: one JSON document, or a log of changes to it.

Later records may edit or remove a message, so `log.at.state` keeps, by id, where its events start
(`start`), the range of those that are its text (`words`) and a hash of that text (`said`).
"""

import re
from bisect import bisect
from pathlib import PurePath

from consolidation.transcripts.batch import hash64
from consolidation.transcripts.blocks import read_result
from consolidation.transcripts.events import Source
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.sources.markup import split_prompt
from consolidation.transcripts.values import (
    Record,
    blocks,
    lower,
    output_of,
    record,
    records,
    string,
    text_of,
)

NAME = "gemini-cli"

_FILES_FOLLOW = "--- Content from referenced files ---"
_WORKSPACE = re.compile(r"Workspace Directories:\**\s*- (.+)|working in the directory: (.+)")
_MASKED = "<tool_output_masked>"
_UUID = re.compile(r"[0-9a-f-]{36}")


def recognises(entry: Record) -> bool:
    header = "sessionId" in entry and "projectHash" in entry
    return header or "$set" in entry or entry.get("type") == "gemini"


def read(entry: Record, log: EventLog) -> None:
    if "projectHash" in entry:
        _header(entry, log)
    seen = log.at.state
    if "$rewindTo" in entry:
        if first := seen.get(string(entry["$rewindTo"])):
            log.rewind(first["start"])
    elif "$patch" in entry:
        _patch(record(entry["$patch"]), log)
    elif "$set" in entry:
        _reset(records(record(entry["$set"]).get("messages")), log)
    else:
        for message in records(entry.get("messages")) if "projectHash" in entry else [entry]:
            _message(message, log)


def _header(header: Record, log: EventLog) -> None:
    session, subagent = string(header.get("sessionId")), header.get("kind") == "subagent"
    if subagent and _UUID.fullmatch(folder := PurePath(log.path).parent.name):
        session = folder  # A subagent's chat is filed under its parent's id.
    if session != log.at.session:
        log.begin(session)
    log.at.delegated = subagent
    log.set_time(header.get("startTime"))


def _reset(messages: list[Record], log: EventLog) -> None:
    """Read a new list of all messages. If it only lost its end, that end was rewound."""
    seen, ids = log.at.state, [string(message.get("id")) for message in messages]
    if ids and all(name in seen for name in ids):
        last = max(seen[name]["start"] for name in ids)
        if later := [known["start"] for known in seen.values() if known["start"] > last]:
            log.rewind(min(later))
    for name, message in zip(ids, messages, strict=True):
        if name not in seen:
            _message(message, log)


def _patch(patch: Record, log: EventLog) -> None:
    """Read changes to earlier messages, and take back those that were removed."""
    seen = log.at.state
    for update in (patch, *records(patch.get("updates"))):
        known = seen.get(string(update.get("id")), {})
        if "content" in update and "kind" in known:
            _message(update | {"type": known["kind"], "toolCalls": []}, log, revised=True)
        for call in records(update.get("toolCalls")) if known else ():
            if _MASKED not in str(call.get("result")):
                log.start_record(string(update["id"]), None)
                _results(call, log)
    listed = patch.get("removeIds")
    removed = {string(name) for name in listed} & seen.keys() if isinstance(listed, list) else set()
    live = [name for name, known in seen.items() if not known.get("removed")]
    prompts = [name for name in live if seen[name].get("typed")]
    # A compaction drops the conversation's start, and what it drops was still said.
    summarised = any(seen[name].get("summary") for name in live if name not in removed)
    compacted = bool(prompts) and prompts[0] in removed and (summarised or len(prompts) > 1)
    starts = sorted({log.count, *(known["start"] for known in seen.values())})
    for name in removed:
        known = seen[name]
        known["removed"] = True
        if not compacted and known["words"][1] + known.get("calls", 0) > known["start"]:
            log.rewind(known["start"], starts[min(bisect(starts, known["start"]), len(starts) - 1)])
            log.rewind(*known["words"])


def _message(message: Record, log: EventLog, *, revised: bool = False) -> None:
    """Add a message with its calls. If its text has changed, take back the earlier text."""
    kind, name = lower(message.get("type")), string(message.get("id"))
    if kind not in ("user", "gemini"):
        log.unknown += kind not in ("info", "error", "warning")
        return
    log.start_record(name, message.get("timestamp"))
    parts = [part for part in blocks(message.get("content")) if not part.get("thought")]
    start, earlier = log.count, log.at.state.get(name)
    said = hash64(text_of(parts))
    if revised and earlier:
        if earlier["said"] == said:
            return
        log.keys.identity += f" {said}"  # Parts that stay the same are said anew.
    if kind == "user":
        _user(parts, log)
    else:
        log.message(Source.ASSISTANT, text_of(parts))
    if earlier and earlier["said"] != said:
        log.rewind(*earlier["words"])
    if name and (not earlier or earlier["said"] != said):
        first = earlier["start"] if earlier else start
        pieces = split_prompt(text_of(parts)) if kind == "user" else []
        log.at.state[name] = (earlier or {}) | {
            "start": first,
            "said": said,
            "words": [start, log.count],
            "kind": kind,
            "typed": any(source is Source.USER for source, _ in pieces),
            "summary": "<state_snapshot>" in text_of(parts),
        }
    for call in records(message.get("toolCalls")):
        log.call(string(call.get("id")), string(call.get("name")), call.get("args"))
        _results(call, log)
        log.at.state.get(name, {})["calls"] = 1


def _user(parts: list[Record], log: EventLog) -> None:
    """Add a prompt. The files that Gemini attached after it are `external`."""
    attached = False
    for part in parts:
        text = string(part.get("text"))
        if text.startswith("<session_context>") and (found := _WORKSPACE.search(text)):
            log.at.cwd = (found[1] or found[2]).strip()
        if attached:
            log.message(Source.EXTERNAL, text)
            continue
        words, marker, files = text.partition(_FILES_FOLLOW)
        log.message(Source.USER, words)
        log.message(Source.EXTERNAL, files)
        attached = bool(marker)


def _results(call: Record, log: EventLog) -> None:
    call_id = string(call.get("id"))
    for part in blocks(call.get("result")):
        response = record(record(part.get("functionResponse")).get("response"))
        output = response.get("output", response.get("error", response or part.get("text")))
        failed = "error" in response or call.get("status") in ("error", "cancelled")
        read_result(call_id, output_of(output), log, error=failed)
