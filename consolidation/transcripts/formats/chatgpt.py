"""ChatGPT's data export."""

from consolidation.transcripts.events import Source
from consolidation.transcripts.log import Log
from consolidation.transcripts.times import moment
from consolidation.transcripts.trees import read_tree
from consolidation.transcripts.values import Record, record, string, text_of, word

NAME = "chatgpt"

_THINKING = {"thoughts", "reasoning_recap"}
_CONTEXT = ("user_profile", "user_instructions", "model_set_context")
_UPLOAD_READERS = ("file_search", "myfiles_browser")


def claims(entry: Record) -> bool:
    return isinstance(entry.get("mapping"), dict)


def read(entry: Record, log: Log) -> None:
    if not claims(entry):
        raise ValueError("it is a conversation with no mapping")
    nodes = {name: record(node) for name, node in entry["mapping"].items()}
    messages = {name: record(node.get("message")) for name, node in nodes.items()}
    parents = {name: string(node.get("parent")) for name, node in nodes.items()}
    session = string(entry.get("conversation_id") or entry.get("id"))
    log.begin(session, anonymous=not session)
    log.date(entry.get("create_time"))
    leaf = string(entry.get("current_node"))
    if leaf not in nodes:
        inner = set(parents.values())
        leaves = [name for name in reversed(nodes) if name not in inner]
        leaf = max(leaves, key=lambda n: moment(messages[n].get("create_time")) or 0, default="")
    read_tree(parents, leaf, lambda name: _message(name, messages[name], log), log)


def _message(name: str, message: Record, log: Log) -> None:
    author, content = record(message.get("author")), record(message.get("content"))
    role, kind = word(author.get("role")), word(content.get("content_type"))
    if kind in _THINKING:
        return
    log.date(message.get("create_time"))
    log.identify(name, shared=False)
    text = text_of(content.get("parts") or content.get("text") or content.get("result"))
    recipient = string(message.get("recipient")) or "all"
    hidden = record(message.get("metadata")).get("is_visually_hidden_from_conversation")
    if kind.endswith("editable_context"):
        log.say(Source.INJECTED, text_of([content.get(key) for key in _CONTEXT]))
    elif role == "tool":
        tool = string(author.get("name"))
        outside = kind.startswith(("tether", "sonic")) or tool.startswith(_UPLOAD_READERS)
        log.result(tool, text, tool=tool, source=Source.EXTERNAL if outside else None)
    elif role == "assistant" and recipient != "all":
        log.call(recipient, recipient, text)
    elif role == "user" and not hidden:
        log.user(text)
    else:
        log.say(Source.ASSISTANT if role == "assistant" and not hidden else Source.INJECTED, text)
