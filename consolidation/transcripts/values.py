"""Take text, times and objects out of records whose shapes cannot be trusted."""

import re
import warnings
from datetime import UTC, datetime
from typing import Any

import orjson

Record = dict[str, Any]
SECOND = 1_000_000
"""Times are carried as microseconds since 1970."""

_LATEST = 7_258_118_400 * SECOND  # The year 2200.
_NUMBER = re.compile(r"\d{9,}(?:\.\d*)?")
_MEDIA = {"image", "input_image", "image_url", "input_audio", "audio", "image_asset_pointer"}
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE_HOURS |= {"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}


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


def moment(value: Any) -> int | None:
    """A time in any common spelling, or since 1970 in any unit. No zone means UTC."""
    try:
        if isinstance(value, str) and not _NUMBER.fullmatch(value):
            time = _spelled(value)
            seconds = (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
        else:
            seconds = float(value)
            for _ in ("milliseconds", "microseconds", "nanoseconds"):
                seconds = seconds / 1000 if seconds > 1e11 else seconds
        micros = round(seconds * SECOND)
    except (TypeError, ValueError, ArithmeticError):
        return None
    return micros if SECOND < micros < _LATEST else None


def _spelled(value: str) -> datetime:
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        if len(value) > 80 or not re.search(r"\d{4}", value):
            raise
    from dateutil import parser

    # dateutil reads "GMT+2" as POSIX does, two hours west. Logs mean east.
    value = re.sub(r"(?:GMT|UTC)(?=[+-]\d)|\(.*\)", "", value.upper())
    zones = {name: hours * 3600 for name, hours in _ZONE_HOURS.items()}
    with warnings.catch_warnings(action="ignore"):
        return parser.parse(value, default=datetime.min, tzinfos=zones)  # noqa: DTZ901
