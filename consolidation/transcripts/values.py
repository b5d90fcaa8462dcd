"""Take text and objects out of records whose shapes cannot be trusted."""

import json
from pathlib import Path
from typing import Any

import orjson

Record = dict[str, Any]

_MEDIA = {"image", "input_image", "image_url", "input_audio", "audio", "image_asset_pointer"}


def record(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def records(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: Any) -> str:
    """A name or an id, which some writers give as a number."""
    return value if isinstance(value, str) else str(value) if type(value) is int else ""


def word(value: Any) -> str:
    """A role or a type, in lower case."""
    return value.strip().lower() if isinstance(value, str) else ""


def blocks(content: Any) -> list[Record]:
    """Content as a list of blocks, whether it was a string, one block or a mixed list."""
    items = content if isinstance(content, list) else [content]
    if len(items) == 1 and isinstance(items[0], dict):
        return items
    return [
        item if isinstance(item, dict) else {"type": "text", "text": item}
        for item in items
        if isinstance(item, dict | str)
    ]


def text_of(content: Any) -> str:
    """The words in a message's content, without images."""
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, (string(block.get("text")) for block in blocks(content))))


def output_of(content: Any) -> str:
    """A tool's output: text, blocks of text, or any other value as JSON."""
    if content is None or isinstance(content, str):
        return content or ""
    items = content if isinstance(content, list) else [content]
    if all(map(_is_block, items)):
        return text_of(content)
    return orjson.dumps(content).decode()


def _is_block(item: Any) -> bool:
    if not isinstance(item, dict):
        return isinstance(item, str)
    kind = word(item.get("type"))
    return kind.endswith("text") or kind in _MEDIA or item.keys() <= {"text", "inlineData"}


def decoded(arguments: Any) -> Any:
    """A value that may have been saved as a JSON string."""
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        try:
            return orjson.loads(arguments)
        except orjson.JSONDecodeError:
            pass
    return arguments


def json_file(file: Path) -> Any:
    """The value that a small file holds. None if it is missing or is not JSON."""
    try:
        return json.loads(file.read_text("utf-8-sig", "replace"))
    except (OSError, ValueError, RecursionError):
        return None
