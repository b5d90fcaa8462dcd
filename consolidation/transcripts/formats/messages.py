"""Anthropic and OpenAI messages: a bare list, a request body, a wrapped list or a request log.

OpenAI's tool calls and their outputs are turned into the content blocks of Anthropic's messages.
"""

import re
from collections.abc import Iterator
from typing import Any

from consolidation.text.pasted import split_summary
from consolidation.transcripts.blocks import read_block, read_content, read_observation, result_text
from consolidation.transcripts.events import Source
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.values import (
    Record,
    blocks,
    decoded,
    lower,
    microseconds,
    record,
    records,
    string,
    text_of,
)

NAME = "messages"

ROLES = {
    "user": Source.USER,
    "human": Source.USER,
    "assistant": Source.ASSISTANT,
    "agent": Source.ASSISTANT,
    "model": Source.ASSISTANT,
    "ai": Source.ASSISTANT,
    "tool": Source.TOOL,
    "function": Source.TOOL,
    "system": Source.INJECTED,
    "developer": Source.INJECTED,
}
_LISTS = ("messages", "traj", "history", "conversation", "trajectory", "input")
# Agents with no tool calls hand a command's output back as the user.
_OBSERVATION = re.compile(r"\s*(?:<returncode>|<tool_response>|OBSERVATION:|Observation:)")

_ARGUMENTS = ("arguments", "args", "input", "code", "queries")
_OUTPUTS = ("output", "outputs", "results", "error")


def recognises(entry: Record) -> bool:
    if "role" in entry:
        return lower(entry["role"]) in ROLES and ("content" in entry or "tool_calls" in entry)
    return bool(_listed(_body(entry)))


def _body(entry: Record) -> Record:
    return record(entry.get("request") or entry.get("body")) or entry


def _listed(body: Record) -> list[Record]:
    """Return the list of messages in a request, whatever its key."""
    lists = (records(body.get(name)) for name in _LISTS)
    return next((found for found in lists if any("role" in item for item in found)), [])


def read(entry: Record, log: EventLog) -> None:
    if "role" in entry or is_item(entry):
        if log.at.thread is None:
            log.begin("", anonymous=True)
        _read_dated(entry, log)
        return
    body = _body(entry)
    if not (listed := _listed(body)):
        log.unknown += 1
        return
    log.keys.owner = string(entry.get("session_id") or entry.get("conversation_id"))
    log.begin(log.keys.owner, anonymous=not log.keys.owner)
    log.keys.identity = ""
    log.set_time(time_of(entry))
    log.message(Source.INJECTED, text_of(body.get("system")))
    response = record(entry.get("response"))
    replies = [record(choice.get("message")) for choice in records(response.get("choices"))]
    for message in (*listed, *(replies[:1] or records(response.get("output")) or [response])):
        _read_dated(message, log)


def _read_dated(message: Record, log: EventLog) -> None:
    log.keys.identity = str(microseconds(time_of(message)) or "")
    if ROLES.get(lower(message.get("role"))) is Source.USER:
        log.set_sender(string(message.get("name")))
    read_message(message, log)


def time_of(entry: Record) -> object:
    """Return a record's time as it is written, under any of the usual keys."""
    return entry.get("time") or entry.get("timestamp") or entry.get("created_at")


def read_message(message: Record, log: EventLog) -> None:
    """Add one message or item in Anthropic's or OpenAI's shape."""
    log.set_time(time_of(message))
    source, content = ROLES.get(lower(message.get("role"))), message.get("content")
    if is_item(message):
        read_content(item_blocks(message), Source.ASSISTANT, log)
    elif source is Source.TOOL:
        ids = message.get("tool_call_ids")
        call_id = ids[0] if isinstance(ids, list) and ids else message.get("tool_call_id")
        log.result(string(call_id), result_text(content), tool=string(message.get("name")))
    elif source is Source.USER and _OBSERVATION.match(text_of(content)):
        read_observation(text_of(content), log)
    elif source:
        source = Source.INJECTED if message.get("is_demo") else source
        for label, block in labelled_blocks(content, source):
            read_block(block, label, log)
        read_content(call_blocks(message), source, log)
    elif "role" in message:  # Kept for search. Nobody can tell whose words they are.
        log.message(Source.INJECTED, text_of(content))


def labelled_blocks(content: object, source: Source) -> Iterator[tuple[Source, Record]]:
    """Yield each block with its source. A summary of earlier turns is always `injected`."""
    for block in blocks(content):
        if lower(block.get("type")) == "compaction":
            summary, rest = text_of(block.get("content")), ""
        else:
            summary, rest = split_summary(string(block.get("text")))
        if summary:
            yield Source.INJECTED, {"type": "text", "text": summary}
        if rest or not summary:
            yield source, (block | {"text": rest} if summary else block)


def is_item(entry: Record) -> bool:
    """Return whether this is a tool's call or output in the Responses API."""
    kind = lower(entry.get("type"))
    is_tool = kind.endswith(("_call", "_call_output"))
    return is_tool and ("role" not in entry or kind.startswith("function_call"))


def item_blocks(item: Record) -> list[Record]:
    """Return the blocks of an item: a call, an output, or both if the server ran the tool."""
    kind, call_id = lower(item.get("type")), string(item.get("call_id") or item.get("id"))
    blocks, output = [], _first(item, _OUTPUTS)
    if kind.endswith("_call"):
        name = string(item.get("name")) or kind.removesuffix("_call")
        if kind == "mcp_call":
            name = f"mcp__{string(item.get('server_label'))}__{name}"
        blocks.append(_call(call_id, name, item))
    if output is not None or not blocks:
        failed = bool(item.get("error")) or item.get("status") == "failed"
        if kind == "shell_call_output":
            failed = any(record(run.get("outcome")).get("exit_code") for run in records(output))
        if kind in ("shell_call_output", "code_interpreter_call"):
            streams = (run.get(k) for run in records(output) for k in ("stdout", "stderr", "logs"))
            output = "\n".join(filter(None, map(string, streams)))
        elif kind == "computer_call_output":  # A screenshot.
            output = ""
        result = {"tool_use_id": call_id, "content": output, "is_error": failed}
        blocks.append({"type": "tool_result", **result})
    return blocks


def call_blocks(message: Record) -> list[Record]:
    """Return the calls of a message in the Chat Completions API, as blocks."""
    calls = records(message.get("tool_calls")) or records([message.get("function_call")])
    tools = [record(call.get("function") or call.get("custom")) or call for call in calls]
    return [
        _call(string(call.get("id")), string(tool.get("name")), tool)
        for call, tool in zip(calls, tools, strict=True)
    ]


def _call(call_id: str, name: str, fields: Record) -> Record:
    arguments = decoded(_first(fields, _ARGUMENTS))
    if action := record(fields.get("action") or fields.get("operation")):
        # An SDK's object has a None for each field that its dict may leave out.
        arguments = {key: value for key, value in action.items() if value is not None}
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def _first(fields: Record, names: tuple[str, ...]) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)
