"""Turn OpenAI's tool calls and their outputs into the content blocks of Anthropic's messages."""

from typing import Any

from consolidation.transcripts.values import Record, decoded, lower, record, records, string

_ARGUMENTS = ("arguments", "args", "input", "code", "queries")
_OUTPUTS = ("output", "outputs", "results", "error")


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
