"""Bring the messages of Anthropic's and OpenAI's APIs into one shape, for recording."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from consolidation.text.hashing import digest
from consolidation.transcripts.blocks import result_text
from consolidation.transcripts.events import Source
from consolidation.transcripts.formats.messages import ROLES, labelled_blocks
from consolidation.transcripts.openai_items import call_blocks, is_item, item_blocks
from consolidation.transcripts.values import Record, lower, record, records, string, text_of


@dataclass(frozen=True)
class ChatTurn:
    """A message with only text, documents, calls and results as its blocks."""

    role: str
    """`user`, `assistant`, `system`, or `injected` for a summary."""
    content: list[Record]
    sender: str = ""
    id: str = ""
    """The id that the API gave it, if that is known."""

    @cached_property
    def hash(self) -> str:
        """A hash that is equal for an SDK's object and its dict, and for a shortened result."""
        words = "".join(text_of(self.content).split())
        tools = [
            block.get("tool_use_id") or json.dumps(block, sort_keys=True)
            for block in self.content
            if "text" not in block
        ]
        return digest(self.role, self.sender, words, *tools)

    @property
    def is_text(self) -> bool:
        return all(block["type"] == "text" for block in self.content)

    @property
    def is_prompt(self) -> bool:
        return self.role == "user" and any(block["type"] == "text" for block in self.content)


def turns_of(message: Record) -> Iterator[ChatTurn]:
    """Yield the turns of a message, an item or a whole response, without thinking or media."""
    name, role = string(message.get("id")), lower(message.get("role"))
    if is_item(message):
        yield ChatTurn("assistant", _plain(item_blocks(message)), id=name)
    elif lower(message.get("type")) == "compaction":  # OpenAI's is encrypted.
        yield ChatTurn("injected", _plain([{"type": "text", "text": message.get("content")}]))
    elif ROLES.get(role) is Source.TOOL:
        result = {"type": "tool_result", "tool_use_id": message.get("tool_call_id")}
        yield ChatTurn("user", _plain([message | result]))
    elif role:
        yield from _message_turns(message, ROLES.get(role, Source.INJECTED))
    else:
        replies = [record(choice.get("message")) for choice in records(message.get("choices"))]
        for reply in replies[:1] or records(message.get("output")):
            yield from turns_of({"id": name} | reply)


def _message_turns(message: Record, source: Source) -> Iterator[ChatTurn]:
    """Yield a message as one turn, after a turn for any summary that it holds."""
    labelled = list(labelled_blocks(message.get("content") or message.get("refusal"), source))
    if summary := [block for label, block in labelled if label is not source]:
        yield ChatTurn("injected", _plain(summary))
    own = [block for label, block in labelled if label is source]
    if content := _plain([*own, *call_blocks(message)]):
        role = "system" if source is Source.INJECTED else source.value
        sender = string(message.get("name")) if source is Source.USER else ""
        yield ChatTurn(role, content, sender, string(message.get("id")))


def _plain(blocks: list[Record]) -> list[Record]:
    return [plain for plain in map(_plain_block, blocks) if plain]


def _plain_block(block: Record) -> Record:
    """Return a block with only the fields that are recorded, or {} to leave it out."""
    kind, name = lower(block.get("type")), string(block.get("name"))
    if kind.endswith("tool_use"):
        call_id = string(block.get("id"))
        return {"type": "tool_use", "id": call_id, "name": name, "input": block.get("input")}
    if kind.endswith("tool_result"):
        return {
            "type": kind,
            "tool_use_id": string(block.get("tool_use_id")),
            "name": name,
            "content": result_text(block.get("content")),
            "is_error": block.get("is_error") is True,
        }
    if kind in ("document", "search_result"):
        return {"type": "search_result", "content": result_text(block)}
    is_words = kind in ("", "text", "input_text", "output_text", "refusal")
    text = string(block.get("text") or block.get("refusal")) if is_words else ""
    return {"type": "text", "text": text} if text.strip() else {}
