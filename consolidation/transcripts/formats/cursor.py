"""The transcripts that Cursor's agent keeps in a project's `agent-transcripts/`."""

import re
from pathlib import PurePath

from consolidation.transcripts.blocks import read_block, read_tagged
from consolidation.transcripts.events import Source
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.values import Record, blocks, lower, microseconds, record, string

NAME = "cursor"

_TIME = re.compile(r"^<timestamp>([^<]{1,80})</timestamp>", re.MULTILINE)
_MARKUP = re.compile(r"\s*<[a-z_]+[\s>]|.*<user_query>", re.DOTALL)


def recognises(entry: Record) -> bool:
    wrapped = "content" in record(entry.get("message")) and "type" not in entry
    return wrapped and entry.get("role") in ("user", "assistant")


def read(entry: Record, log: EventLog) -> None:
    folder = PurePath(log.path).parent
    if folder.name == "subagents":
        log.at.session, log.at.delegated = folder.parent.name, True
    identify_by_text(log)
    is_user = lower(entry.get("role")) == "user"
    content = blocks(record(entry.get("message")).get("content"))
    if not is_user:
        calls = [block for block in content if "input" in block]
        log.at.state["one_call"] = len(calls) == 1 and not calls[0].get("id")
    for block in content:
        if log.at.state.get("one_call"):  # Calls have no ids, so only a single one can be paired.
            block["tool_use_id"] = ""
        if is_user and lower(block.get("type")) == "text":
            read_prompt(string(block.get("text")), log)
        else:
            read_block(block, Source.EXTERNAL if is_user else Source.ASSISTANT, log)


def identify_by_text(log: EventLog) -> None:
    """Make keys from the text alone, since the editor's database holds the same chats."""
    log.keys.identity, log.keys.owner, log.keys.unique = "", log.at.session, False


def read_prompt(text: str, log: EventLog) -> None:
    """Add a prompt, and take its time from the tag that Cursor puts before it."""
    if (time := _TIME.search(text.partition("<user_query>")[0])) and microseconds(time[1]):
        log.set_time(time[1])
    if _MARKUP.match(text):
        read_tagged(text, "user_query", log)
    else:
        log.message(Source.USER, text)
