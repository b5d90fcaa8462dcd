"""Read what several formats share: content blocks, tagged prompts and conversations that branch."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from consolidation.transcripts.events import Source
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.values import (
    Record,
    blocks,
    decoded,
    lower,
    microseconds,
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
    if not (found := re.search(rf"<({tags})(?:\s[^<>]{{0,200}})?>", text)):
        log.message(Source.INJECTED, text)
        return
    words, _, after = text[found.end() :].partition(f"</{found[1]}>")
    log.message(Source.INJECTED, text[: found.start()].strip())
    log.message(Source.USER, words.strip())
    log.message(Source.INJECTED, after.strip())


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


def ancestry(parents: Mapping[str, str], node: str) -> set[str]:
    """Return the node and its ancestors, stopping at a missing parent or a loop."""
    found: set[str] = set()
    while node and node not in found:
        found.add(node)
        node = parents.get(node, "")
    return found


def latest_leaf(parents: Mapping[str, str], time_of: Callable[[str], object]) -> str:
    """Return the newest node with no children, for an export that does not name the current one."""
    inner = set(parents.values())
    leaves = [node for node in reversed(list(parents)) if node not in inner]
    return max(leaves, key=lambda node: microseconds(time_of(node)) or 0, default="")


def read_tree(
    parents: Mapping[str, str], leaf: str, read: Callable[[str], None], log: EventLog
) -> None:
    """Read each node after its parent. Branches off the way to `leaf` are taken back.

    A part that is cut off from the rest by a missing node is not such a branch, and is kept.
    """
    live, children = ancestry(parents, leaf), defaultdict(list)
    for node, parent in parents.items():
        children[parent].append(node)
    branches = any(len(siblings) > 1 for siblings in children.values())
    roots = [node for node, parent in parents.items() if parent not in parents]
    waiting = [*reversed(list(parents)), *sorted(roots, key=live.__contains__)[::-1]]
    done, abandoned = set(), set()
    while waiting:
        if (node := waiting.pop()) in done:
            continue
        done.add(node)
        if node not in live and (parents[node] in live or parents[node] in abandoned):
            abandoned.add(node)
        start = log.count
        read(node)
        if branches or node in abandoned:
            log.rewind(start, rewound=node in abandoned)
        waiting += sorted(children[node], key=live.__contains__)[::-1]
