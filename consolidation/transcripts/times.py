"""Turn the times in transcripts into numbers, and never guess one."""

import re
from typing import Any

from consolidation.text.dates import spelled_time

SECOND = 1_000_000
"""Times are carried as microseconds since 1970."""
DAY = 86_400 * SECOND

_EARLIEST, _LATEST = 946_684_800 * SECOND, 7_258_118_400 * SECOND  # The years 2000 and 2200.
_NUMBER = re.compile(r"\d{9,}(?:\.\d*)?")
_DAY_IN_NAME = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")


def microseconds(value: Any) -> int | None:
    """Return a time as microseconds since 1970, or None if the value is not a time.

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


def latest_possible(name: str, modified: int) -> int:
    """Return the latest time of a file with no times in it, going by its name and its mtime."""
    named = _DAY_IN_NAME.search(name)
    day = microseconds(named[0]) if named else None
    return min(modified, day + DAY - SECOND) if day else modified
