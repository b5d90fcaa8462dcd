"""ChatGPT's data export."""

from consolidation.transcripts.blocks import latest_leaf, read_tree, source_of_role
from consolidation.transcripts.events import Source
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.values import Record, lower, record, string, text_of

NAME = "chatgpt"

_THINKING = {"thoughts", "reasoning_recap"}
_CONTEXT = ("user_profile", "user_instructions", "model_set_context")
_UPLOAD_READERS = ("file_search", "myfiles_browser")


def recognises(entry: Record) -> bool:
    return isinstance(entry.get("mapping"), dict)


def read(entry: Record, log: EventLog) -> None:
    if not recognises(entry):
        raise ValueError("it is a conversation with no mapping")
    nodes = {name: record(node) for name, node in entry["mapping"].items()}
    messages = {name: record(node.get("message")) for name, node in nodes.items()}
    parents = {name: string(node.get("parent")) for name, node in nodes.items()}
    session = string(entry.get("conversation_id") or entry.get("id"))
    log.begin(session, anonymous=not session)
    log.set_time(entry.get("create_time"))
    leaf = string(entry.get("current_node"))
    if leaf not in nodes:
        leaf = latest_leaf(parents, lambda name: messages[name].get("create_time"))
    read_tree(parents, leaf, lambda name: _message(name, messages[name], log), log)


def _message(name: str, message: Record, log: EventLog) -> None:
    author, content = record(message.get("author")), record(message.get("content"))
    role, kind = lower(author.get("role")), lower(content.get("content_type"))
    if kind in _THINKING:
        return
    log.start_record(name, message.get("create_time"), shared=False)
    text = text_of(content.get("parts") or content.get("text") or content.get("result"))
    recipient = string(message.get("recipient")) or "all"
    hidden = record(message.get("metadata")).get("is_visually_hidden_from_conversation")
    if kind.endswith("editable_context"):
        log.message(Source.INJECTED, text_of([content.get(key) for key in _CONTEXT]))
    elif role == "tool":
        tool = string(author.get("name"))
        outside = kind.startswith(("tether", "sonic")) or tool.startswith(_UPLOAD_READERS)
        log.result(tool, text, tool=tool, source=Source.EXTERNAL if outside else None)
    elif role == "assistant" and recipient != "all":
        log.call(recipient, recipient, text)
    else:
        log.message(Source.INJECTED if hidden else source_of_role(role), text)
