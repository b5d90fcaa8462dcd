"""Read the dates and times of day that a text spells out, and never guess one."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime

from dateutil.relativedelta import relativedelta

from consolidation.text.wordlists import MONTHS

MONTH_NAME = rf"(?:{'|'.join(MONTHS)}|sept|{'|'.join(name[:3] for name in MONTHS)})"
MONTH = rf"{MONTH_NAME}\.?"
ORDINAL = "(?:st|nd|rd|th)"
NTH = rf"\d\d?{ORDINAL}?"
YEAR = r"(?:19|20)\d\d"
DAY = rf"(?<![\d:.,])(?P<day>\d\d?){ORDINAL}?"
OPTIONAL_YEAR = rf"(?:,?[ -](?P<year>{YEAR})\b)?"

PLAIN_DATE = rf"\d{{4}}-\d\d-\d\d|{NTH}[ ]{MONTH}(?:[ ]\d{{4}})?|{MONTH}[ ]{NTH}(?:,[ ]\d{{4}})?"
"""A date that an edit may replace."""
WRITTEN_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<!\d)(?P<year>{YEAR})-(?P<month>\d\d)-(?P<day>\d\d)(?!\d)",
        rf"\b{DAY}(?: of |[ -])(?P<month>{MONTH})(?![a-z]){OPTIONAL_YEAR}",
        rf"\b(?P<month>{MONTH}) (?:the )?{DAY}\b(?![:.,]\d| ?[ap]m\b){OPTIONAL_YEAR}",
    )
]
DAY_AND_MONTH = re.compile(
    rf"\b(?:{NTH} {MONTH_NAME}[a-z]*|{MONTH_NAME}[a-z]* {NTH})\b",
    re.IGNORECASE,
)
"""Something like a date, in any case, and also in a language with similar names of months."""
_FULL_DATE = re.compile(
    r"(?<!\d)\d{4}([-/._])\d\d?\1\d\d?(?!\d)"
    rf"|\b{NTH}[ -]{MONTH},?[ -]\d{{4}}\b"
    rf"|\b{MONTH} {NTH},? \d{{4}}\b",
    re.IGNORECASE,
)
_DAY, _YEAR = rf"(?P<day>\d\d?){ORDINAL}?\b", rf"(?P<year>{YEAR})\b"
_MONTH = rf"(?P<month>{MONTH_NAME})\b\.?"
_PERIODS = [
    re.compile(rf"(?<![\w/.-]){pattern}", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}-(?P<month>\d\d)(?:-{_DAY})?",
        rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"(?:in|during|of|last|early|late|mid)[ -]{_MONTH}",
        rf"(?:in|during|of) {_YEAR}",
    )
]
_YEAR_LAST = re.compile(r"(?<![\d:])(\d\d?)[-/. ]+(\d\d?)[-/., ]+\d{4}")
_YEAR_FIRST = re.compile(r"(?<![\d+-])\d{4}[-/.](\d\d?)[-/.]\d")
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE_HOURS |= {"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}


def dates_in(text: str) -> list[datetime]:
    """Return each date that the text spells out with its year.

    A heading with a date is no claim, so stored claim keys rest on what this finds.
    """
    found = (parse_time(match[0].replace("_", "-")) for match in _FULL_DATE.finditer(text))
    return [time for time in found if time]


def written_dates(text: str) -> list[re.Match[str]]:
    """Find the dates, with or without a year. A month needs its capital, as "may" is a verb."""
    found = (match for pattern in WRITTEN_DATES for match in pattern.finditer(text))
    return [match for match in found if not match["month"].islower()]


def date_parts(written: re.Match[str]) -> tuple[int, int, int]:
    """Return the year, month and day of a date that was found. The year is 0 if it has none."""
    year = written["year"] or "0"
    return int(year) + 2000 * (len(year) == 2), month_number(written["month"]), int(written["day"])


def days_meant(written: re.Match[str], said: date) -> list[date]:
    """Return the day of a date. Without a year, that day in the three years around `said`."""
    year, month, day = date_parts(written)
    return list(in_years([year] if year else range(said.year - 1, said.year + 2), month, day))


def in_years(years: Iterable[int], month: int, day: int) -> Iterator[date]:
    """Yield that day in each of the years that has it, and that is near enough to be meant."""
    for year in years:
        if 1900 <= year < 2100:
            with suppress(ValueError):
                yield date(year, month, day)


def month_number(month: str) -> int:
    if month.isdigit():
        return int(month)
    return [name[:3] for name in MONTHS].index(month[:3].casefold()) + 1


def period_in(text: str, now: Callable[[], datetime]) -> tuple[datetime, datetime] | None:
    """Return the start and end of the most exact day, month or year that the text names.

    Without a year, it is the latest such period that has begun.
    """
    for found in filter(None, (pattern.search(text) for pattern in _PERIODS)):
        year, month, day = map(found.groupdict().get, ("year", "month", "day"))
        with suppress(ValueError):  # Such as 31 February.
            parts = int(year or now().year), month_number(month or "1"), int(day or 1)
            start = datetime(*parts, tzinfo=UTC)
            if not year and start > now():
                start -= relativedelta(years=1)
            length = relativedelta(days=1) if day else relativedelta(months=1 if month else 12)
            return start, start + length
    return None


def parse_time(value: str) -> datetime | None:
    """Return a timestamp in UTC, or None if it is not one, or is incomplete or ambiguous."""
    if re.fullmatch(r"\d{10}(\d{3}|\.\d+)?", value):
        return datetime.fromtimestamp(int(value[:10]), UTC)
    try:
        time = spelled_time(value)
    except ValueError:
        return None
    return time.astimezone(UTC) if 1970 < time.year < 3000 else None


def spelled_time(value: str) -> datetime:
    """Return the time that a timestamp spells. No zone means UTC.

    Raises ValueError unless the text settles the year, the month, the day and the zone.
    """
    try:
        time = datetime.fromisoformat(value)
    except ValueError:
        time = _parse_without_guessing(value)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _parse_without_guessing(value: str) -> datetime:
    if len(value) > 80 or not re.search(r"\d{4}", value):
        raise ValueError("it has no year")
    from dateutil import parser  # It is slow to import, and nearly all timestamps are ISO.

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


# Times of day, such as `9:30`, `9pm` or `7 in the morning`

_HOUR = r"(?:\d\d?(?::\d\d)?[ ]?[ap]m|\d\d?:\d\d)"
PLAIN_TIME = rf"{_HOUR}(?:-{_HOUR})?"
"""A time, or a range of two, that an edit may replace."""
NOON = 12 * 60
"""Times of day are minutes since midnight."""
_CLOCK = re.compile(
    r"(?<![\d:.])(?P<hour>[01]?\d|2[0-3])(?:[:.](?=\d\d ?[ap]\.?m)|:|(?!\d))(?P<minute>[0-5]\d)?"
    r"(?!\d)(?: ?(?P<half>[ap])(?:m\b|\.m\b\.?)"
    r"|(?: o'clock)? (?:in the |at |this |every |each |to)"
    r"(?P<part>morning|afternoon|evening|night))?",
    re.IGNORECASE,
)


def clock_times(text: str) -> list[re.Match[str]]:
    """Find the times of day. A bare number is not one."""
    return [m for m in _CLOCK.finditer(text) if m["minute"] or m["half"] or m["part"]]


def minutes_meant(clock: re.Match[str]) -> set[int]:
    """Return the times that a match can mean: `9:30` is in the morning or in the evening."""
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    half, part = (clock["half"] or "").lower(), (clock["part"] or "").lower()
    if hour > 12 or (not half and not part and clock["hour"].startswith("0")):
        return {hour * 60 + minute}
    if part:
        half = "a" if part == "morning" or (part == "night" and hour % 12 < 5) else "p"
    return {_hour_of_day(hour, each) * 60 + minute for each in half or "ap"}


def time_key(text: str) -> str:
    """Return a lower-case `PLAIN_TIME` on the 24-hour clock."""
    times = re.findall(r"(\d+)(?::(\d+))? ?([ap]m)?", text)
    return "-".join(f"{_hour_of_day(int(h), half)}:{minute or '00'}" for h, minute, half in times)


def _hour_of_day(hour: int, half: str) -> int:
    """Return an hour on the 24-hour clock. `half` is `am`, `pm`, their first letter, or empty."""
    return hour % 12 + 12 * half.startswith("p") if half else hour
