"""Cline's sessions: the CLI's `ID.messages.json`, and the editor extension's API history."""

import re
from pathlib import Path

from consolidation.transcripts.blocks import read_content, read_tagged, result_text
from consolidation.transcripts.events import Source
from consolidation.transcripts.formats import messages
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.values import (
    Record,
    blocks,
    json_file,
    lower,
    microseconds,
    record,
    records,
    string,
    text_of,
)

NAME = "cline"

_USER_TAGS = "task|feedback|answer|user_message|user_input"
_FROM_USER = re.compile(
    rf"\s*(?:<(?:{_USER_TAGS})[\s>]|\[TASK RESUMPTION\]|The user (?:denied|provided))"
)
_NOTICE = re.compile(r"\s*(?:<environment_details>|\[ERROR\]|# (?:TODO LIST|task_progress))")
_RESULT = re.compile(r"\[(\w+)(?: for '(.*?)')?[^\n]*?\] Result:\s*", re.DOTALL)
_ASKING = {"ask_followup_question", "attempt_completion", "plan_mode_respond"}
_CWD = re.compile(r"^# Current Work(?:ing|space) Directory \((.+)\) Files", re.MULTILINE)


def recognises(entry: Record) -> bool:
    if "role" not in entry:
        return entry.keys() >= {"sessionId", "messages", "agent"}
    return text_of(entry.get("content")).startswith("<task>\n")


def read(entry: Record, log: EventLog) -> None:
    folder = Path(log.path).parent
    if "role" not in entry:
        log.begin(string(entry.get("sessionId")))
        manifest = record(json_file(folder / f"{folder.name}.json"))
        log.at.cwd = string(manifest.get("cwd") or manifest.get("workspace_root"))
        log.at.delegated = entry.get("agent") != "lead"
        log.set_time(manifest.get("started_at") or manifest.get("created_at"))
    elif log.at.session == log.name == "api_conversation_history":
        log.at.session, log.at.cwd = folder.name, _listed_directory(folder)
        log.set_time(microseconds(folder.name))  # A task's id is the time at which it began.
    elif not log.count and "<environment_details>" not in text_of(entry.get("content")):
        log.at.format = messages.NAME  # Another program, which opens its prompts in the same way.
        messages.read(entry, log)
        return
    for message in [entry] if "role" in entry else records(entry.get("messages")):
        log.start_record(string(message.get("id")), message.get("ts"), shared=False)
        if lower(message.get("role")) == "user":
            _user(blocks(message.get("content")), log, is_cli="role" not in entry)
        else:
            read_content(message.get("content"), Source.ASSISTANT, log)


def _listed_directory(task: Path) -> str:
    """Return a task's working directory from the extension's list of tasks."""
    tasks = records(json_file(task.parent.parent / "state" / "taskHistory.json"))
    own = (known for known in tasks if known.get("id") == task.name)
    return string(next(own, {}).get("cwdOnTaskInitialization"))


def _user(content: list[Record], log: EventLog, *, is_cli: bool) -> None:
    """Add a `user` message. The extension sends results as text in it, each after a heading."""
    heading = None
    for block in content:
        call_id = string(block.get("tool_use_id"))
        text = result_text(block.get("content")) if call_id else string(block.get("text"))
        if not heading and (found := _RESULT.match(text)):
            heading, text = found, text[found.end() :]
            if not call_id or not log.tool_of(call_id):
                key = "command" if found[1] == "execute_command" else "path"
                log.call(call_id, found[1], {key: found[2] or ""})
        if not text:
            continue
        tool = log.tool_of(call_id) if call_id or heading else ""
        denied = tool and text.startswith("The user denied this operation")
        if denied or tool in _ASKING or (not tool and not call_id and _FROM_USER.match(text)):
            read_tagged(text, _USER_TAGS, log)
        elif _NOTICE.match(text) and not call_id:
            log.at.cwd = log.at.cwd or (place[1] if (place := _CWD.search(text)) else "")
            log.message(Source.INJECTED, text)
        elif tool or call_id:
            log.result(call_id, text, error=block.get("is_error") is True)
        else:
            log.message(Source.USER if is_cli else Source.INJECTED, text)
        heading = None
