"""Codex CLI rollouts: the legacy layout, the envelope, and the paginated one."""

import re
from typing import Any

from consolidation.transcripts.blocks import read_result
from consolidation.transcripts.events import OWN_REQUEST, Source
from consolidation.transcripts.harness import user_pieces
from consolidation.transcripts.log import Log, digest
from consolidation.transcripts.times import SECOND, moment
from consolidation.transcripts.values import (
    Record,
    blocks,
    decoded,
    output_of,
    record,
    string,
    text_of,
    word,
)

NAME = "codex"

_ENVELOPES = {"session_meta", "turn_context", "response_item", "event_msg", "compacted"}
_CALLS = {"function_call", "custom_tool_call", "local_shell_call", "web_search_call"}
_SPOKEN = {"user_message": "user", "usermessage": "user"}
_SPOKEN |= {"agent_message": "assistant", "agentmessage": "assistant"}
_PROGRAMS = ("codex_exec", "codex_sdk_ts", "codex_python_sdk")
_REQUEST = "## My request for Codex:"
_CWD = re.compile(r"<cwd>(.*?)</cwd>|Current working directory: (.*)")
_FAILED = re.compile(r"^(?:(?:Process exited with code|Exit code:) -?[1-9]|Script failed)", re.M)
_REPLAY_GAP = SECOND // 2


def claims(entry: Record) -> bool:
    enveloped = word(entry.get("type")) in _ENVELOPES and "payload" in entry
    return enveloped or _is_legacy_header(entry) or entry.get("record_type") == "state"


def _is_legacy_header(entry: Record) -> bool:
    return entry.keys() >= {"id", "timestamp", "instructions"}


def read(entry: Record, log: Log) -> None:
    kind, payload = word(entry.get("type")), record(entry.get("payload"))
    if kind == "session_meta" or _is_legacy_header(entry):
        _meta(payload or entry, entry.get("timestamp"), log)
        return
    _place_in_time(entry.get("timestamp"), payload, log)
    if kind == "turn_context":
        log.at.cwd = string(payload.get("cwd")) or log.at.cwd
    elif kind == "event_msg":
        _event(payload, log)
    elif kind == "compacted":
        log.say(Source.INJECTED, string(payload.get("message")))
    elif kind == "response_item" or (kind and not payload):
        _item(payload or entry, log)


def _meta(meta: Record, written: Any, log: Log) -> None:
    """Open a session, unless this is an ancestor's header at the start of a fork."""
    thread, parent = string(meta.get("id")), string(meta.get("forked_from_id"))
    origin = record(meta.get("source"))
    spawn = record(record(origin.get("subagent")).get("thread_spawn"))
    spawner = string(spawn.get("parent_thread_id") or meta.get("parent_thread_id"))
    subagent = "subagent" in origin or meta.get("thread_source") == "subagent"
    state = log.at.state
    if thread and thread == state.get("id"):
        return
    if state and (thread == state.get("parent") or (not log.mark and not parent)):
        state.update(parent=parent, forked=True, replay=moment(written) or 1)
        state["ancestor_is_subagent"] = subagent
        log.at.lineage = parent or thread
        log.at.session = (state.get("subagent") and spawner) or log.at.session
        log.date(meta.get("timestamp"))
        return
    root = string(meta.get("session_id"))
    log.begin((subagent and (root if root and root != thread else spawner)) or thread)
    log.at.state.update(id=thread, parent=parent, forked=bool(parent), subagent=subagent)
    log.set_headless(meta.get("source") in ("exec", "mcp") or meta.get("originator") in _PROGRAMS)
    log.at.lineage = parent or thread
    log.at.cwd, log.at.branch = (
        string(meta.get("cwd")),
        string(record(meta.get("git")).get("branch")),
    )
    log.date(written or meta.get("timestamp"))


def _place_in_time(written: Any, payload: Record, log: Log) -> None:
    """A fork copies its parent's history in one burst, with new times that mean nothing."""
    state, time = log.at.state, moment(written)
    if last := state.get("replay"):
        # Thread and turn ids are UUIDv7, which sort by time.
        turn, thread = string(payload.get("turn_id")), state["id"]
        own_turn = turn[14:15] == "7" == thread[14:15] and turn > thread
        state["replay"] = 0 if own_turn or (time or last) - last > _REPLAY_GAP else time or last
    replaying = bool(state.get("replay"))
    if not replaying:
        log.date(written)
    log.at.delegated = bool(state.get("ancestor_is_subagent" if replaying else "subagent"))
    log.identity = str(log.at.time)
    log.owner = "" if log.at.time else log.at.session
    log.forked, log.replaying = bool(state.get("forked")), replaying


def _event(event: Record, log: Log) -> None:
    state, item = log.at.state, record(event.get("item")) or event
    if event.get("type") == "thread_rolled_back":
        turns, count = state.get("turns", []), event.get("num_turns")
        if turns and isinstance(count, int) and count > 0:
            log.rewind(turns[-count:][0])
            del turns[-count:]
    elif (role := _SPOKEN.get(word(item.get("type")))) and not state.get("has_items"):
        # Events repeat the items, so they serve only until the file shows that it has items.
        text = text_of(item.get("message", item.get("content")))
        state.setdefault("told", []).append(digest(text))
        _message(role, text, log)


def _item(item: Record, log: Log) -> None:
    kind, state = word(item.get("type")), log.at.state
    call_id = string(item.get("call_id") or item.get("id"))
    if kind == "message":
        state["has_items"] = True
        told = state.get("told")
        if told and (said := digest(text_of(item.get("content")))) in told:
            told.remove(said)
        else:
            _message(word(item.get("role")), item.get("content"), log)
    elif kind in _CALLS:
        arguments = item.get("arguments", item.get("input", item.get("action")))
        names = (string(item.get(key)).rstrip("_") for key in ("namespace", "name"))
        tool = "__".join(name for name in names if name)
        log.call(call_id, tool or kind.removesuffix("_call"), arguments)
    elif kind.removesuffix("_output") in _CALLS:
        _output(call_id, item.get("output"), log)
    elif kind != "reasoning":
        log.unknown += 1


def _message(role: str, content: Any, log: Log) -> None:
    start, typed = log.mark, False
    for block in blocks(content):
        text = string(block.get("text"))
        if role != "user":
            log.say(Source.ASSISTANT if role == "assistant" else Source.INJECTED, text)
            continue
        if text.startswith("<environment_context>") and (found := _CWD.search(text)):
            log.at.cwd = found[1] or found[2] or log.at.cwd
        preamble, heading, request = text.partition(_REQUEST)
        if heading and not text.startswith(OWN_REQUEST):
            log.say(Source.INJECTED, preamble)
            text = request.strip()
        typed = typed or any(
            who is not Source.INJECTED and words for who, words in user_pieces(text)
        )
        log.user(text)
    if typed:
        log.at.state.setdefault("turns", []).append(start)


def _output(call_id: str, output: Any, log: Log) -> None:
    wrapped = record(decoded(output))
    if "output" in wrapped and "metadata" in wrapped:
        failed = bool(record(wrapped["metadata"]).get("exit_code"))
        read_result(call_id, output_of(wrapped["output"]), log, error=failed)
    else:
        text = output_of(output)
        read_result(call_id, text, log, error=bool(_FAILED.search(text[:200])))
