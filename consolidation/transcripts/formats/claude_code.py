"""Claude Code sessions and subagents, from version 1.0 on."""

import re

from consolidation.transcripts.batch import hash64
from consolidation.transcripts.blocks import read_content, result_text
from consolidation.transcripts.events import Source
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.sources.markup import split_prompt, split_result
from consolidation.transcripts.values import Record, blocks, lower, record, records, string, text_of

NAME = "claude-code"

_METADATA = {"summary", "file-history-snapshot", "queue-operation", "last-prompt", "ai-title"}
_METADATA |= {"permission-mode", "mode", "pr-link", "custom-title", "agent-name", "progress"}
_NOT_TYPED = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "planContent")
_PROGRAMS = re.compile(r"sdk|mcp|action")
_REJECTED = re.compile(
    r"(?:<tool_use_error>|Error: )?(?:The user doesn't want to (?:proceed|take this action)"
    r"|Permission for this (?:tool use|action) was denied|\[Request interrupted by user)"
)
_REASON = re.compile(
    r"(?:provided the following reason for the rejection|the user said):\s*(.*?)"
    r"(?:\n\nNote: The user's next message|</tool_use_error>|\Z)",
    re.DOTALL | re.IGNORECASE,
)
_ANSWER = re.compile(r'"="(.*?)"(?=, "|\. You can now|\.?\s*\Z| user notes:)', re.DOTALL)


def recognises(entry: Record) -> bool:
    kind = lower(entry.get("type"))
    if kind in ("user", "assistant") and isinstance(entry.get("message"), dict):
        return True
    if kind in _METADATA:
        return not entry.keys().isdisjoint(("sessionId", "leafUuid", "messageId", "summary"))
    return "sessionId" in entry and "parentUuid" in entry


def read(entry: Record, log: EventLog) -> None:
    kind, at = lower(entry.get("type")), log.at
    if kind not in ("user", "assistant", "attachment", "queue-operation"):
        log.unknown += kind not in _METADATA and "message" in entry
        return
    at.session = string(entry.get("sessionId") or entry.get("session_id")) or at.session
    at.cwd = string(entry.get("cwd")) or at.cwd
    at.branch = string(entry.get("gitBranch", at.branch))
    at.delegated = bool(entry.get("isSidechain") or entry.get("parent_tool_use_id"))
    if entry.get("promptSource") == "typed" or record(entry.get("origin")).get("kind") == "human":
        log.set_headless(False)
    elif started_by := lower(entry.get("entrypoint") or entry.get("promptSource")):
        log.set_headless(bool(_PROGRAMS.search(started_by)))
    log.start_record(string(entry.get("uuid")), entry.get("timestamp"))
    if kind == "assistant":
        at.state["linked"] = bool(entry.get("parentUuid"))
        message = _message(entry)
        made_up = message.get("model") == "<synthetic>" or entry.get("isApiErrorMessage")
        read_content(message["content"], Source.INJECTED if made_up else Source.ASSISTANT, log)
    elif kind == "user":
        _user(entry, log)
    elif kind == "attachment":
        _attachment(record(entry.get("attachment")), log)
    elif entry.get("operation") == "remove" and entry.get("reason") == "absorbed_mid_turn":
        _queued(text_of(entry.get("content")), "queue", log, typed=True)


def _message(entry: Record) -> Record:
    message = entry.get("message")
    if not isinstance(message, dict) or not isinstance(message.get("content"), str | list | dict):
        raise ValueError("its message has no content")
    return message


def _is_typed(entry: Record) -> bool:
    """Return whether a person typed this `user` record, going by its flags."""
    origin = record(entry.get("origin")).get("kind", "human")
    flagged = any(entry.get(flag) for flag in _NOT_TYPED)
    return origin == "human" and entry.get("promptSource") != "system" and not flagged


def _user(entry: Record, log: EventLog) -> None:
    content = blocks(_message(entry)["content"])
    results = [block for block in content if block.get("type") == "tool_result"]
    for block in results:
        _result(block, record(entry.get("toolUseResult")), log)
    if len(results) < len(content):
        source = Source.USER if _is_typed(entry) else Source.INJECTED
        if source is Source.USER and not results and not log.at.delegated:
            _rewind_replaced_prompt(entry, text_of(content), log)
        read_content([block for block in content if block not in results], source, log)


def _rewind_replaced_prompt(entry: Record, text: str, log: EventLog) -> None:
    """Take back an earlier prompt with the same parent, and all that followed it.

    Any other jump in the tree proves nothing: some versions write a stale parent after a resume.
    """
    state, uuid = log.at.state, string(entry.get("uuid"))
    typed = any(source is not Source.INJECTED for source, _ in split_prompt(text))
    if not typed or not uuid or "parentUuid" not in entry:
        return
    siblings = state.setdefault(f"under {log.at.session} {string(entry['parentUuid'])}", {})
    if uuid not in siblings:
        if siblings and (entry["parentUuid"] or state.get("linked")):
            log.rewind(max(siblings.values()))
        siblings[uuid] = log.count


def _attachment(attached: Record, log: EventLog) -> None:
    """Add a message that was typed during a turn, or the notes that Claude Code recalled."""
    if attached.get("type") == "queued_command":
        typed = attached.get("commandMode", "prompt") == "prompt" and _is_typed(attached)
        _queued(text_of(attached.get("prompt")), "attachment", log, typed=typed)
    elif attached.get("type") == "relevant_memories":
        for recalled in records(attached.get("memories")):
            log.call("", "memory_recall", {"path": string(recalled.get("path"))})


def _queued(text: str, layer: str, log: EventLog, *, typed: bool) -> None:
    """Add a message typed during a turn, once. Some versions record it in two layers."""
    unpaired = log.at.state.setdefault("queued", {})
    name = str(hash64(text.strip()))
    if unpaired.pop(name, layer) != layer:
        return
    unpaired[name] = layer
    log.message(Source.USER if typed else Source.INJECTED, text)


def _result(block: Record, details: Record, log: EventLog) -> None:
    """Add a tool's result. A reason for a rejection and an answer to a question are the user's."""
    call_id, text = string(block.get("tool_use_id")), result_text(block.get("content"))
    error, tool = block.get("is_error") is True, log.tool_of(call_id)
    if _REJECTED.match(text) and (error or "is_error" not in block):
        reason = _REASON.search(split_result(text)[0])
        notice = text[: reason.start(1)] if reason else text
        log.result(call_id, notice, error=True, source=Source.INJECTED)
        if reason:
            log.verbatim(reason[1].strip())
    elif tool == "AskUserQuestion" or (not tool and "answers" in details):
        # The model wrote the questions, so only the answers are the user's.
        log.result(call_id, text, error=error, source=Source.INJECTED)
        answers = list(record(details.get("answers")).values()) or _ANSWER.findall(text)
        notes = [record(note).get("notes") for note in record(details.get("annotations")).values()]
        for answer in (*answers, *notes):
            log.verbatim(text_of(answer))
    else:
        by_agent = "agentId" in details or "<task_type>local_agent" in text[:300]
        log.result(call_id, text, error=error, source=Source.ASSISTANT if by_agent else None)
