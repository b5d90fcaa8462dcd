"""Claude.ai's data export, and the single conversations that browser extensions save."""

from consolidation.transcripts.blocks import read_block
from consolidation.transcripts.events import Source
from consolidation.transcripts.log import Log
from consolidation.transcripts.times import moment
from consolidation.transcripts.trees import read_tree
from consolidation.transcripts.values import Record, blocks, records, string, word

NAME = "claude-ai"

_SENDERS = {"human": Source.USER, "user": Source.USER, "assistant": Source.ASSISTANT}


def claims(entry: Record) -> bool:
    return "chat_messages" in entry


def read(entry: Record, log: Log) -> None:
    if not claims(entry):
        raise ValueError("it is a conversation with no chat_messages")
    session, listed = string(entry.get("uuid")), records(entry["chat_messages"])
    log.begin(session, anonymous=not session)
    log.date(entry.get("created_at"))
    messages = {string(message.get("uuid")): message for message in listed}
    parents = {name: string(m.get("parent_message_uuid")) for name, m in messages.items()}
    if len(messages) < len(listed) or not parents.keys() & filter(None, parents.values()):
        for message in listed:
            _message(message, log)
        return
    leaf = string(entry.get("current_leaf_message_uuid"))
    if leaf not in messages:
        inner = set(parents.values())
        leaves = [name for name in reversed(messages) if name not in inner]
        leaf = max(leaves, key=lambda n: moment(messages[n].get("created_at")) or 0, default="")
    read_tree(parents, leaf, lambda name: _message(messages[name], log), log)


def _message(message: Record, log: Log) -> None:
    source = _SENDERS.get(word(message.get("sender")), Source.INJECTED)
    log.date(message.get("created_at"))
    log.identify(string(message.get("uuid")), shared=False)
    content = blocks(message.get("content"))
    if not any(block.get("text") or block.get("type") not in ("text", None) for block in content):
        content = blocks(message.get("text"))
    for block in content:
        read_block(block, source, log)
    for attachment in records(message.get("attachments")):
        log.say(Source.EXTERNAL, string(attachment.get("extracted_content")))
