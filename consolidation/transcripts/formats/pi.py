"""pi sessions, and those of OpenClaw, which is built on it."""

import re

from consolidation.transcripts.blocks import ancestry, read_content, read_result
from consolidation.transcripts.events import Source
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.values import Record, blocks, lower, record, string, text_of

NAME = "pi"

_WRAPPING = re.compile(
    r"""\s*(?: <(active_memory_plugin|relevant-memories)>.*?</\1>
      | Untrusted\ context\ \([^\n]*:
      | (?: Conversation\ info | Sender | Thread\ starter | Replied\ message | Forwarded\ message
          | Chat\ history | Reply\ target )[^\n]*\s*```json\n.*?\n```
      | System(?:\ \(untrusted\))?:\ \[[^\n]*
      | \[[^\[\]\n]{0,120}\d{4}-\d\d-\d\d[\ T]\d\d:\d\d[^\[\]\n]{0,40}\] )\s*""",
    re.VERBOSE | re.DOTALL,
)
_MESSAGE_ID = re.compile(r"\n\[message_id: [^\]\n]*\]\s*\Z")
_HEARTBEAT = re.compile(
    r"(?:Read|Check) HEARTBEAT\.md|\[OpenClaw heartbeat|\[heartbeat|.*reply (?:with )?HEARTBEAT_OK",
    re.IGNORECASE,
)
_AUTOMATIC = re.compile(
    r"A new session was started via|Pre-compaction memory flush|\[Subagent (?:Context|Task)\]"
    r"|\[(?:System Message|Inter-session message|Internal task)|A scheduled reminder has been"
)
_GROUP = re.compile(
    r'''"is_group_chat":\s*true|"group_(?:subject|channel)"|"chat_type":\s*"(?:group|channel)"'''
    r"|^Chat history|^\[\w+ [^\]\n]*(?:#|\b(?i:group|guild|channel)\b|id:-\d|@g\.us)",
    re.MULTILINE,
)
_SENDER = re.compile(r'"sender_id":\s*"([^"]+)"|"sender":\s*\{\s*"id":\s*"([^"]+)"')
_OTHERS_WORDS = re.compile(r"<<<EXTERNAL_UNTRUSTED_CONTENT|\[Chat messages since your last reply")


def recognises(entry: Record) -> bool:
    kind = lower(entry.get("type"))
    header = kind == "session" and not entry.keys().isdisjoint(("id", "cwd", "version"))
    return header or (kind == "message" and "role" in record(entry.get("message")))


def read(entry: Record, log: EventLog) -> None:
    kind, name = lower(entry.get("type")), string(entry.get("id"))
    if kind == "session":
        log.begin(name)
        log.at.cwd = string(entry.get("cwd"))
        log.set_time(entry.get("timestamp"))
        return
    message = record(entry.get("message"))
    log.start_record(name, entry.get("timestamp") or message.get("timestamp"))
    start = log.count
    if kind == "message":
        _message(message, log)
    elif kind in ("compaction", "branch_summary", "custom_message"):
        log.message(Source.INJECTED, text_of(entry.get("summary", entry.get("content"))))
    if name:
        _grow_tree(name, entry, start, log)


def _grow_tree(name: str, entry: Record, start: int, log: EventLog) -> None:
    """Add an entry to the session's tree. If it changes branch, take back the branch left."""
    state = log.at.state
    parents, spans = state.setdefault("parents", {}), state.setdefault("spans", {})
    if name in parents:
        return
    leaf, parent = state.get("leaf", ""), string(entry.get("parentId"))
    is_prompt = lower(record(entry.get("message")).get("role")) == "user"
    anew = is_prompt and entry.get("parentId", "") is None and state.get("linked")
    state["linked"] = state.get("linked") or parent in parents
    if parent not in parents and not anew:
        parent = leaf
    if parent != leaf:
        left, kept = ancestry(parents, leaf), ancestry(parents, parent)
        for node in (left ^ kept) & spans.keys():
            log.rewind(*spans[node], rewound=node in left)
    parents[name], spans[name], state["leaf"] = parent, [start, log.count], name


def _message(message: Record, log: EventLog) -> None:
    role, content = lower(message.get("role")), message.get("content")
    if role == "user":
        _user(message, log)
    elif log.at.state.get("heartbeat") or message.get("model") == "delivery-mirror":
        return
    elif role == "assistant":
        read_content(content, Source.ASSISTANT, log)
    elif role == "toolresult":
        call_id, tool = string(message.get("toolCallId")), string(message.get("toolName"))
        read_result(call_id, text_of(content), log, error=bool(message.get("isError")), tool=tool)
    elif role == "bashexecution":
        log.verbatim(string(message.get("command")))
        log.message(Source.INJECTED, string(message.get("output")))
    else:
        log.message(Source.INJECTED, text_of(content or message.get("summary")))


def _user(message: Record, log: EventLog) -> None:
    """Add a prompt without OpenClaw's wrapping. A heartbeat and its replies are left out."""
    relayed = record(message.get("provenance")).get("kind") not in (None, "external_user")
    log.at.state["heartbeat"] = False
    for block in blocks(message.get("content")):
        text, done = string(block.get("text")), 0
        while wrapping := _WRAPPING.match(text, done):
            done = wrapping.end()
        words = _MESSAGE_ID.sub("", text[done:])
        if _HEARTBEAT.match(words[:400]):
            log.at.state["heartbeat"] = True
            return
        if relayed or _AUTOMATIC.match(words) or "[cron:" in text[:done]:
            log.message(Source.INJECTED, text)
            continue
        _set_sender(message, text[:done], log)
        log.at.outsider = log.at.outsider or bool(_OTHERS_WORDS.search(words))
        if "\n" in text[:done].strip() or "<" in text[:done]:
            log.message(Source.INJECTED, text[:done])
        log.message(Source.USER, words)


def _set_sender(message: Record, wrapping: str, log: EventLog) -> None:
    """Decide if the sender is the owner. In a group, OpenClaw or the settings must say so."""
    at, details = log.at, message | record(message.get("__openclaw"))
    at.state["group"] = bool(at.state.get("group") or _GROUP.search(wrapping))
    wrapped, named = _SENDER.search(wrapping), string(details.get("senderId"))
    sender = named or (wrapped[1] or wrapped[2] if wrapped else "")
    if sender in log.options.owner_ids or details.get("senderIsOwner") is True:
        at.outsider = False
    elif at.state["group"] or details.get("senderIsOwner") is False:
        at.outsider = True
    else:
        log.set_sender(named)
