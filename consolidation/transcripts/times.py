"""Read a time in any common spelling, and never guess one."""

import re
import warnings
from datetime import UTC, datetime
from typing import Any

SECOND = 1_000_000
"""Times are carried as microseconds since 1970."""
DAY = 86_400 * SECOND

_EARLIEST, _LATEST = 946_684_800 * SECOND, 7_258_118_400 * SECOND  # The years 2000 and 2200.
_NUMBER = re.compile(r"\d{9,}(?:\.\d*)?")
_YEAR_LAST = re.compile(r"(?<![\d:])(\d\d?)[-/. ]+(\d\d?)[-/., ]+\d{4}")
_YEAR_FIRST = re.compile(r"(?<![\d+-])\d{4}[-/.](\d\d?)[-/.]\d")
_DAY_IN_NAME = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE_HOURS |= {"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}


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


def spelled_time(value: str) -> datetime:
    """Return the time that a text spells. No zone means UTC.

    Raises ValueError unless the text settles the year, the month, the day and the zone.
    """
    try:
        time = datetime.fromisoformat(value)
    except ValueError:
        time = _parsed(value)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _parsed(value: str) -> datetime:
    if len(value) > 80 or not re.search(r"\d{4}", value):
        raise ValueError("it has no year")
    from dateutil import parser

    # dateutil reads "GMT+2" as POSIX does, two hours west. Logs mean east.
    value = re.sub(r"\(?(?:GMT|UTC)([+-][\d:]+)\)?|\(.*\)", r" \1", value.upper())
    zones = {name: hours * 3600 for name, hours in _ZONE_HOURS.items()}
    with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
        try:  # A part that is missing shows as a difference between two defaults.
            time, other = (
                parser.parse(value, default=datetime(n, n, n), tzinfos=zones)  # noqa: DTZ001
                for n in (1, 8)
            )
        except (parser.UnknownTimezoneWarning, OverflowError) as error:
            raise ValueError(str(error)) from None
    swappable = _YEAR_LAST.search(value) and time.month != time.day <= 12
    swapped = (first := _YEAR_FIRST.search(value)) and int(first[1]) != time.month
    if time != other or swappable or swapped or str(time.year) not in value:
        raise ValueError("it is incomplete or ambiguous")
    return time
