"""Codex CLI rollouts: the legacy layout, the envelope, and the paginated one."""

import re
from typing import Any

from consolidation.transcripts.batch import hash64
from consolidation.transcripts.blocks import read_result, source_of_role
from consolidation.transcripts.events import OWN_REQUEST, Source
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.sources.markup import split_prompt
from consolidation.transcripts.values import (
    SECOND,
    Record,
    blocks,
    decoded,
    lower,
    microseconds,
    output_of,
    record,
    string,
    text_of,
)

NAME = "codex"

_ENVELOPES = {"session_meta", "turn_context", "response_item", "event_msg", "compacted"}
_CALLS = {"function_call", "custom_tool_call", "local_shell_call", "web_search_call"}
_EVENT_ROLES = {"user_message": "user", "usermessage": "user"}
_EVENT_ROLES |= {"agent_message": "assistant", "agentmessage": "assistant"}
_PROGRAMS = ("codex_exec", "codex_sdk_ts", "codex_python_sdk")
_REQUEST = "## My request for Codex:"
_CWD = re.compile(r"<cwd>(.*?)</cwd>|Current working directory: (.*)")
_FAILED = re.compile(r"^(?:(?:Process exited with code|Exit code:) -?[1-9]|Script failed)", re.M)
_REPLAY_GAP = SECOND // 2


def recognises(entry: Record) -> bool:
    enveloped = lower(entry.get("type")) in _ENVELOPES and "payload" in entry
    return enveloped or _is_legacy_header(entry) or entry.get("record_type") == "state"


def _is_legacy_header(entry: Record) -> bool:
    return entry.keys() >= {"id", "timestamp", "instructions"}


def read(entry: Record, log: EventLog) -> None:
    kind, payload = lower(entry.get("type")), record(entry.get("payload"))
    if kind == "session_meta" or _is_legacy_header(entry):
        _meta(payload or entry, entry.get("timestamp"), log)
        return
    _set_time(entry.get("timestamp"), payload, log)
    if kind == "turn_context":
        log.at.cwd = string(payload.get("cwd")) or log.at.cwd
    elif kind == "event_msg":
        _event(payload, log)
    elif kind == "compacted":
        log.message(Source.INJECTED, string(payload.get("message")))
    elif kind == "response_item" or (kind and not payload):
        _item(payload or entry, log)


def _meta(meta: Record, written: Any, log: EventLog) -> None:
    """Open a session, unless this is an ancestor's header at the start of a fork."""
    thread, parent = string(meta.get("id")), string(meta.get("forked_from_id"))
    origin = record(meta.get("source"))
    spawn = record(record(origin.get("subagent")).get("thread_spawn"))
    spawner = string(spawn.get("parent_thread_id") or meta.get("parent_thread_id"))
    subagent = "subagent" in origin or meta.get("thread_source") == "subagent"
    state = log.at.state
    if thread and thread == state.get("id"):
        return
    if state and (thread == state.get("parent") or (not log.count and not parent)):
        state.update(parent=parent, forked=True, replay=microseconds(written) or 1)
        state["ancestor_is_subagent"] = subagent
        log.at.lineage = parent or thread
        log.at.session = (state.get("subagent") and spawner) or log.at.session
        log.set_time(meta.get("timestamp"))
        return
    root = string(meta.get("session_id"))
    log.begin((subagent and (root if root and root != thread else spawner)) or thread)
    log.at.state.update(id=thread, parent=parent, forked=bool(parent), subagent=subagent)
    log.set_headless(meta.get("source") in ("exec", "mcp") or meta.get("originator") in _PROGRAMS)
    log.at.lineage = parent or thread
    log.at.cwd = string(meta.get("cwd"))
    log.at.branch = string(record(meta.get("git")).get("branch"))
    log.set_time(written or meta.get("timestamp"))


def _set_time(written: Any, payload: Record, log: EventLog) -> None:
    """Set a record's time and identity, unless it is part of a fork's replay.

    A fork copies its parent's history in one burst, with new times that mean nothing.
    """
    state, time = log.at.state, microseconds(written)
    if last := state.get("replay"):
        # Thread and turn ids are UUIDv7, which sort by time.
        turn, thread = string(payload.get("turn_id")), state["id"]
        own_turn = turn[14:15] == "7" == thread[14:15] and turn > thread
        state["replay"] = 0 if own_turn or (time or last) - last > _REPLAY_GAP else time or last
    replaying = bool(state.get("replay"))
    if not replaying:
        log.set_time(written)
    log.at.delegated = bool(state.get("ancestor_is_subagent" if replaying else "subagent"))
    log.keys.identity = str(log.at.time)
    log.keys.owner = "" if log.at.time else log.at.session
    log.keys.forked, log.keys.replaying = bool(state.get("forked")), replaying


def _event(event: Record, log: EventLog) -> None:
    state, item = log.at.state, record(event.get("item")) or event
    if event.get("type") == "thread_rolled_back":
        turns, count = state.get("turns", []), event.get("num_turns")
        if turns and isinstance(count, int) and count > 0:
            log.rewind(turns[-count:][0])
            del turns[-count:]
    elif (role := _EVENT_ROLES.get(lower(item.get("type")))) and not state.get("has_items"):
        # Events repeat the items, so they serve only until the file shows that it has items.
        text = text_of(item.get("message", item.get("content")))
        state.setdefault("told", []).append(hash64(text))
        _message(role, text, log)


def _item(item: Record, log: EventLog) -> None:
    kind, state = lower(item.get("type")), log.at.state
    call_id = string(item.get("call_id") or item.get("id"))
    if kind == "message":
        state["has_items"] = True
        told = state.get("told")
        if told and (said := hash64(text_of(item.get("content")))) in told:
            told.remove(said)
        else:
            _message(lower(item.get("role")), item.get("content"), log)
    elif kind in _CALLS:
        arguments = item.get("arguments", item.get("input", item.get("action")))
        names = (string(item.get(key)).rstrip("_") for key in ("namespace", "name"))
        tool = "__".join(name for name in names if name)
        log.call(call_id, tool or kind.removesuffix("_call"), arguments)
    elif kind.removesuffix("_output") in _CALLS:
        _output(call_id, item.get("output"), log)
    elif kind != "reasoning":
        log.unknown += 1


def _message(role: str, content: Any, log: EventLog) -> None:
    """Add a message, and note where each turn of the user starts, for rollbacks."""
    start, typed = log.count, False
    for block in blocks(content):
        text = string(block.get("text"))
        if role != "user":
            log.message(source_of_role(role), text)
            continue
        if text.startswith("<environment_context>") and (found := _CWD.search(text)):
            log.at.cwd = found[1] or found[2] or log.at.cwd
        preamble, heading, request = text.partition(_REQUEST)
        if heading and not text.startswith(OWN_REQUEST):
            log.message(Source.INJECTED, preamble)
            text = request.strip()
        typed = typed or any(source is not Source.INJECTED for source, _ in split_prompt(text))
        log.message(Source.USER, text)
    if typed:
        log.at.state.setdefault("turns", []).append(start)


def _output(call_id: str, output: Any, log: EventLog) -> None:
    wrapped = record(decoded(output))
    if "output" in wrapped and "metadata" in wrapped:
        failed = bool(record(wrapped["metadata"]).get("exit_code"))
        read_result(call_id, output_of(wrapped["output"]), log, error=failed)
    else:
        text = output_of(output)
        read_result(call_id, text, log, error=bool(_FAILED.search(text[:200])))
