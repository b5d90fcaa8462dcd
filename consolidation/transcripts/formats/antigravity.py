"""The readable log that Antigravity keeps of each conversation, under `brain/`."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import orjson

from consolidation.text.decoding import to_text
from consolidation.transcripts.blocks import read_tagged
from consolidation.transcripts.events import Source
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.values import (
    Record,
    decoded,
    lower,
    record,
    records,
    string,
    text_of,
)

NAME = "antigravity"

_OWN_STEPS = {"run_command", "command_status", "view_file", "list_directory", "grep_search"}
_OWN_STEPS |= {"find", "code_action", "generic"}


def recognises(entry: Record) -> bool:
    return entry.get("source") in ("USER_EXPLICIT", "MODEL", "SYSTEM") and "created_at" in entry


def read(entry: Record, log: EventLog) -> None:
    if "waiting" not in log.at.state:
        _open(log)
    source, kind = lower(entry.get("source")), lower(entry.get("type"))
    step, text = string(entry.get("step_index")), text_of(entry.get("content"))
    log.start_record(step, entry.get("created_at"), shared=False)
    if source == "user_explicit" and kind in ("user_input", ""):
        closed = text.replace("<ADDITIONAL_", "</USER_REQUEST><ADDITIONAL_")
        read_tagged(closed, "USER_REQUEST", log)
    elif source != "model":
        log.message(Source.INJECTED, text)
    elif kind in ("planner_response", ""):
        log.message(Source.ASSISTANT, text)
        _calls(step, records(entry.get("tool_calls")), log)
    else:
        _result(kind, text, log, failed=entry.get("status") == "ERROR")


def _open(log: EventLog) -> None:
    """Take the session's id from its folder's name, and its `cwd` from the prompt history."""
    log.at.state["waiting"] = []
    folders = Path(log.path).parents
    if len(folders) > 4 and folders[1].name == ".system_generated":
        log.at.session = folders[2].name
        with suppress(OSError):
            history = folders[4] / "history.jsonl"
            log.at.cwd = _workspaces(history, history.stat().st_mtime_ns).get(log.at.session, "")


@lru_cache(maxsize=4)
def _workspaces(history: Path, modified: int) -> dict[str, str]:
    """Return each conversation's workspace. `modified` only renews the cached answer."""
    lines = to_text(history.read_bytes(), "replace").split("\n")
    prompts = (record(decoded(line)) for line in lines)
    return {string(p.get("conversationId")): string(p.get("workspace")) for p in prompts}


def _calls(step: str, calls: list[Record], log: EventLog) -> None:
    log.at.state["waiting"] = names = [f"{step}.{number}" for number in range(len(calls))]
    for name, call in zip(names, calls, strict=True):
        arguments = {key: _unquoted(value) for key, value in record(call.get("args")).items()}
        log.at.cwd = log.at.cwd or string(arguments.get("Cwd"))
        log.call(name, string(call.get("name")), arguments)


def _unquoted(value: Any) -> Any:
    """Decode an argument that the short log saved as a JSON string."""
    if isinstance(value, str) and value.startswith('"'):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(value)
    return value


def _result(kind: str, text: str, log: EventLog, *, failed: bool) -> None:
    """Add a result. Results have no ids: they follow in the order of calls, with gaps."""
    waiting = log.at.state["waiting"]
    call_id = waiting.pop(0) if waiting else ""
    mismatched = log.source_of(call_id) is Source.TOOL and kind not in _OWN_STEPS
    source = Source.EXTERNAL if mismatched or not call_id else None
    log.result(call_id, text, error=failed, tool=kind, source=source)
