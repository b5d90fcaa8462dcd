"""Claude.ai's data export, and the single conversations that browser extensions save."""

from consolidation.transcripts.blocks import latest_leaf, read_content, read_tree
from consolidation.transcripts.events import Source
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.values import Record, blocks, lower, records, string

NAME = "claude-ai"

_SENDERS = {"human": Source.USER, "user": Source.USER, "assistant": Source.ASSISTANT}


def recognises(entry: Record) -> bool:
    return "chat_messages" in entry


def read(entry: Record, log: EventLog) -> None:
    if not recognises(entry):
        raise ValueError("it is a conversation with no chat_messages")
    session, listed = string(entry.get("uuid")), records(entry["chat_messages"])
    log.begin(session, anonymous=not session)
    log.set_time(entry.get("created_at"))
    messages = {string(message.get("uuid")): message for message in listed}
    parents = {name: string(m.get("parent_message_uuid")) for name, m in messages.items()}
    if len(messages) < len(listed) or not parents.keys() & filter(None, parents.values()):
        for message in listed:
            _message(message, log)
        return
    leaf = string(entry.get("current_leaf_message_uuid"))
    if leaf not in messages:
        leaf = latest_leaf(parents, lambda name: messages[name].get("created_at"))
    read_tree(parents, leaf, lambda name: _message(messages[name], log), log)


def _message(message: Record, log: EventLog) -> None:
    source = _SENDERS.get(lower(message.get("sender")), Source.INJECTED)
    log.start_record(string(message.get("uuid")), message.get("created_at"), shared=False)
    content = blocks(message.get("content"))
    if not any(block.get("text") or block.get("type") not in ("text", None) for block in content):
        content = blocks(message.get("text"))
    read_content(content, source, log)
    for attachment in records(message.get("attachments")):
        log.message(Source.EXTERNAL, string(attachment.get("extracted_content")))
