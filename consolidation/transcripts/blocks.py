"""Read the content blocks that Anthropic's and OpenAI's messages are made of."""

import re
from typing import Any

from consolidation.transcripts.events import Source
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.sources.markup import split_tagged
from consolidation.transcripts.values import (
    Record,
    blocks,
    decoded,
    lower,
    output_of,
    record,
    records,
    string,
    text_of,
)

_CALLS = {"tool_use", "server_tool_use", "mcp_tool_use", "toolcall", "tool_call"}
_QUESTION_TOOLS = {"request_user_input", "ask_user"}
_FENCED_COMMAND = re.compile(r"```\w*(?:bash|sh)\w*\n(.*?)\n```", re.DOTALL)
_WORDS = {"", "text", "input_text", "output_text"}


def source_of_role(role: str) -> Source:
    """Return the source of a message. Any role but `user` and `assistant` is the harness's."""
    return Source(role) if role in ("user", "assistant") else Source.INJECTED


def read_content(content: Any, source: Source, log: EventLog) -> None:
    """Add a message's text, calls and results. Thinking and images are left out."""
    for block in blocks(content):
        read_block(block, source, log)


def read_block(block: Record, source: Source, log: EventLog) -> None:
    """Add one content block. `source` is that of the message that holds it."""
    kind = lower(block.get("type"))
    if kind in _WORDS and not block.get("thought"):
        log.message(source, string(block.get("text")))
    elif kind in _CALLS:
        arguments = block.get("input", block.get("arguments"))
        log.call(string(block.get("id")), string(block.get("name")), arguments)
    elif kind.endswith("tool_result"):
        log.result(
            string(block.get("tool_use_id")),
            result_text(block.get("content")),
            error=block.get("is_error") is True,
            tool=string(block.get("name")) or kind.removesuffix("tool_result").rstrip("_"),
        )
    elif kind in ("document", "search_result"):
        log.message(Source.EXTERNAL, result_text(block))


def read_tagged(text: str, tags: str, log: EventLog) -> None:
    """Add a turn in which only the text inside one of the tags, given as `a|b`, is the user's."""
    for source, piece in split_tagged(text, tags):
        log.message(source, piece)


def read_result(call_id: str, text: str, log: EventLog, *, error: bool, tool: str = "") -> None:
    """Add a result. If the tool put questions to the user, the answers are the user's words."""
    if (log.tool_of(call_id) or tool) not in _QUESTION_TOOLS or error:
        log.result(call_id, text, error=error, tool=tool)
        return
    log.result(call_id, text, tool=tool, source=Source.INJECTED)
    for answer in record(record(decoded(text)).get("answers")).values():
        log.message(Source.USER, text_of(record(answer).get("answers", answer)))


def read_observation(text: str, log: EventLog) -> None:
    """Add the output of commands that the agent wrote into its reply, with no tool call."""
    planned = records(record(decoded(log.last_reply)).get("commands"))
    commands = [string(command.get("keystrokes")) for command in planned]
    commands = commands or _FENCED_COMMAND.findall(log.last_reply)
    log.at.calls.pop("", None)
    if commands:
        log.call("", "shell", "\n".join(commands))
    log.result("", text)


def result_text(content: Any) -> str:
    """Return the text of a result, without the wrappers of server tools or encoded data."""
    if isinstance(content, str):
        return content
    if isinstance(content, list) and any(record(item).get("type") for item in content):
        return "\n".join(filter(None, map(result_text, content)))
    block = record(content)
    kind = lower(block.get("type"))
    if kind == "document":
        origin = record(block.get("source"))
        plain = string(origin.get("data")) if origin.get("type") == "text" else ""
        return plain or result_text(origin.get("content"))
    if kind.endswith("_result") or kind in ("knowledge", "tool_reference"):
        fields = ("title", "url", "text", "content", "stdout", "stderr", "tool_name")
        return "\n".join(filter(None, (result_text(block.get(name)) for name in fields)))
    return output_of(content)
