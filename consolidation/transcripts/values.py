"""Take values and times out of parsed JSON, and get an empty one where the type is wrong."""

import json
import re
from pathlib import Path
from typing import Any

import orjson

from consolidation.text.dates import spelled_time
from consolidation.text.decoding import to_text

Record = dict[str, Any]

_MEDIA = {"image", "input_image", "image_url", "input_audio", "audio", "image_asset_pointer"}

SECOND = 1_000_000
"""Times are carried as microseconds since 1970."""

_EARLIEST, _LATEST = 946_684_800 * SECOND, 7_258_118_400 * SECOND  # The years 2000 and 2200.
_NUMBER = re.compile(r"\d{9,}(?:\.\d*)?")


def record(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def records(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: Any) -> str:
    """Return a string, or a whole number as one, since some programs write ids as numbers."""
    return value if isinstance(value, str) else str(value) if type(value) is int else ""


def lower(value: Any) -> str:
    """Return a role or a type in lower case, for comparing."""
    return value.strip().lower() if isinstance(value, str) else ""


def blocks(content: Any) -> list[Record]:
    """Return content as a list of blocks, whether it is a string, one block or a mixed list."""
    items = content if isinstance(content, list) else [content]
    if len(items) == 1 and isinstance(items[0], dict):  # The usual case needs no new list.
        return items
    return [
        item if isinstance(item, dict) else {"type": "text", "text": item}
        for item in items
        if isinstance(item, dict | str)
    ]


def text_of(content: Any) -> str:
    """Return the text in a message's content, without images."""
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, (string(block.get("text")) for block in blocks(content))))


def output_of(content: Any) -> str:
    """Return a tool's output as text. A value that is not text or blocks becomes JSON."""
    if content is None or isinstance(content, str):
        return content or ""
    items = content if isinstance(content, list) else [content]
    if all(map(_is_block, items)):
        return text_of(content)
    return orjson.dumps(content).decode()


def _is_block(item: Any) -> bool:
    if not isinstance(item, dict):
        return isinstance(item, str)
    kind = lower(item.get("type"))
    return kind.endswith("text") or kind in _MEDIA or item.keys() <= {"text", "inlineData"}


def decoded(arguments: Any) -> Any:
    """Return the object that a string holds as JSON, and any other value as it is."""
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        try:
            return orjson.loads(arguments)
        except orjson.JSONDecodeError:
            pass
    return arguments


def microseconds(value: Any) -> int | None:
    """Return a time as microseconds since 1970, or None if it is not one. It never guesses.

    It may be spelled out, or counted since 1970 in any unit.
    """
    try:
        if isinstance(value, str) and not _NUMBER.fullmatch(value):
            seconds = spelled_time(value).timestamp()
        else:
            seconds = float(value)
            for _ in ("milliseconds", "microseconds", "nanoseconds"):
                seconds = seconds / 1000 if seconds > 1e11 else seconds
        counted = round(seconds * SECOND)
    except (TypeError, ValueError, ArithmeticError):
        return None
    return counted if _EARLIEST <= counted < _LATEST else None


def json_file(file: Path) -> Any:
    """Return the JSON value in a small file, or None if it is missing or is not JSON."""
    try:
        return json.loads(to_text(file.read_bytes(), "replace"))
    except (OSError, ValueError, RecursionError):
        return None
