"""Rule 1 for dates and times of day: each is one that its sources name, or exactly imply."""

import calendar
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cached_property

from dateutil.relativedelta import relativedelta

from consolidation.memory.dates import MONTH

_MONTHS = [name.lower() for name in calendar.month_abbr[1:]]
_WEEKDAYS = [rf"\b{day}\b" for day in (
    "mon(?:days?)?", "tue(?:s|sdays?)?", "wed(?:s|nesdays?)?", "thu(?:rs?|rsdays?)?",
    "fri(?:days?)?", "(?:sat(?:urdays?)?|weekend)", "(?:sun(?:days?)?|weekend)",
)]  # fmt: skip
_TH, _YEAR = r"(?:st|nd|rd|th)", r"(?:19|20)\d\d"
_DAY = rf"(?<![\d:.,])(?P<day>\d\d?){_TH}?"
_IN_YEAR = rf"(?:,?[ -](?P<year>{_YEAR})\b)?"
_RANGE = r" ?(?:[-–]|to|and|or|until|through) ?(?:the )?"
_WRITTEN = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<!\d)(?P<year>{_YEAR})-(?P<month>\d\d)-(?P<day>\d\d)(?!\d)",
        rf"\b{_DAY}(?: of |[ -])(?P<month>{MONTH})(?![a-z]){_IN_YEAR}",
        rf"\b(?P<month>{MONTH}) (?:the )?{_DAY}\b(?![:.,]\d| ?[ap]m\b){_IN_YEAR}",
    )
]
_ALSO_SAID = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<year>{_YEAR})[/.年_]?(?P<month>\d\d?)[/.月_]?(?P<day>\d\d?)(?!\d)",
        rf"(?<![\d/.-]){_DAY}[/.-](?P<month>\d\d?)(?:[/.-](?P<year>\d{{4}}|\d\d))?(?!\d)",
        r"(?<![\d/.年-])(?P<month>\d\d?)[/月-](?P<day>\d\d?)(?:[/-](?P<year>\d{4}|\d\d))?(?!\d)",
        rf"{_DAY}(?={_RANGE}\d\d?{_TH}? (?:of )?(?P<month>{MONTH}){_IN_YEAR})",
        rf"\b(?P<month>{MONTH}) \d\d?{_TH}?{_RANGE}{_DAY}\b{_IN_YEAR}",
        rf"\b(?P<month>{MONTH}) +{_DAY} \d\d:\d\d:\d\d (?:[a-z]+ )?(?P<year>{_YEAR})",
    )
]
_LONE_DAY = re.compile(rf"\b(\d\d?)(?:{_TH}\b|er\b|\. \w| de |日)|\b(?:the|on|le|el) (\d\d?)\b")
_SPAN = re.compile(
    r"\b(?:(\d{1,3})[ -]?(?:more |further |extra )?|(?:an?|another|next|last|previous) )"
    r"(day|week|fortnight|month|quarter|year)s?\b"
)
_UNITS = {
    "day": relativedelta(days=1),
    "week": relativedelta(days=7),
    "fortnight": relativedelta(days=14),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
_NEARBY = {
    r"\btomorrow\b": 1,
    r"\byesterday\b|\blast night\b": -1,
    r"\bafter tomorrow\b": 2,
    r"\bbefore yesterday\b": -2,
}
_EDGE = re.compile(
    r"\b(end|start|beginning|from|starting)(?: of)? (?:the |this )?(next |last )?"
    rf"(month|quarter|year|{MONTH})(?![a-z])"
)
_CLOCK = re.compile(
    r"(?<![\d:.])(?P<hour>[01]?\d|2[0-3])(?:[:.](?=\d\d ?[ap]\.?m)|:|(?!\d))(?P<minute>[0-5]\d)?"
    r"(?!\d)(?: ?(?P<half>[ap])(?:m\b|\.m\b\.?)"
    r"|(?: o'clock)? (?:in the |at |this |every |each |to)"
    r"(?P<part>morning|afternoon|evening|night))?",
    re.IGNORECASE,
)
_LONE_HOUR = re.compile(
    r"\b(?:at|to|by|from|until|till|around|before|after|between) (\d\d?)\b(?![:.]\d)"
    r"|\b(\d\d?)(?: o'clock|ish\b| ?[-–] ?[\d…])"
)
_HALF_DAY = 12 * 60


def dates(text: str) -> Iterator[re.Match[str]]:
    """The dates that a note spells out. "may" and "march" are months only with a capital."""
    found = (match for pattern in _WRITTEN for match in pattern.finditer(text))
    return (match for match in found if not match["month"].islower())


def days_meant(written: re.Match[str], said: date) -> list[date]:
    """The day of a date. Without a year, that day in each year around `said`, oldest first."""
    year, month, day = _parts(written)
    return list(_days([year] if year else range(said.year - 1, said.year + 2), month, day))


def clocks(text: str) -> Iterator[re.Match[str]]:
    found = _CLOCK.finditer(text)
    return (match for match in found if match["minute"] or match["half"] or match["part"])


class Times:
    """The days and times of day in a lower-case text with its numbers in digits."""

    def __init__(self, text: str, spoken: Collection[date]) -> None:
        self._text, self._spoken = text, spoken

    def has_date(self, written: re.Match[str]) -> bool:
        year, month, day = _parts(written)
        if not year and any(named[1:] == (month, day) for named in self._named):
            return True
        years = {known.year + step for known in self._known for step in (-1, 0, 1)} or {2000}
        return any(map(self._implies, _days([year] if year else years, month, day)))

    def has_clock(self, written: re.Match[str]) -> bool | None:
        """None if the text names no such time, and the digits may be a duration or a ratio."""
        wanted = _readings(written)
        said = {minute for clock in clocks(self._text) for minute in _readings(clock)}
        said |= {0} if "midnight" in self._text else set()
        said |= {_HALF_DAY} if re.search(r"\b(?:noon|midday)\b", self._text) else set()
        if wanted & said:
            return True
        rest = _without(self._text, [*clocks(self._text), *self._written])
        hours = {int(one or other) % 12 for one, other in _LONE_HOUR.findall(rest)}
        digits = set(map(int, re.findall(r"(?<!\d)\d\d?(?!\d)", rest)))
        hour, minute = divmod(min(wanted), 60)
        has_minute = minute in {0, *digits}
        if has_minute and hour % 12 in hours:
            return True
        if wanted & {(time + _HALF_DAY) % (2 * _HALF_DAY) for time in said}:
            return False
        if has_minute and hour > 12 and hour in digits:
            return True
        return False if written["half"] and int(written["hour"]) not in digits else None

    def _implies(self, day: date) -> bool:
        if day in self._known or day in self._shifted or day in self._edges:
            return True
        away = min((abs((day - spoken).days) for spoken in self._spoken), default=9999)
        if re.search(_WEEKDAYS[day.weekday()], self._text) and (
            away <= 14 or any(abs((day - other).days) < 7 for other in self._shifted)
        ):
            return True
        rest = _without(self._text, self._written)
        has_day = day.day in {int(one or other) for one, other in _LONE_DAY.findall(rest)}
        has_month = day.month in map(_month, re.findall(rf"\b{MONTH}(?![a-z])", rest))
        has_year = bool(re.search(rf"\b{day.year}\b", rest))
        if has_day and away <= (62 if "month" in rest else 31):
            return True
        # The parts of one date may each be replaced by a part that is said by itself.
        for year, month, number in [*self._named, (0, 0, 0)]:
            in_year = has_year or year == day.year or (not year and away <= 366)
            if in_year and (has_month or month == day.month) and (has_day or number == day.day):
                return True
        return False

    @cached_property
    def _written(self) -> list[re.Match[str]]:
        return [match for pattern in _WRITTEN for match in pattern.finditer(self._text)]

    @cached_property
    def _named(self) -> set[tuple[int, int, int]]:
        others = (match for pattern in _ALSO_SAID for match in pattern.finditer(self._text))
        return set(map(_parts, (*self._written, *others)))

    @cached_property
    def _known(self) -> set[date]:
        """The days on which it was said, and those that it names."""
        known = set(self._spoken)
        for year, month, day in self._named:
            known.update(_days([year] if year else {d.year for d in self._spoken}, month, day))
        return known

    @cached_property
    def _shifted(self) -> set[date]:
        """Such as "tomorrow", "in 3 weeks", or "another year" after a day that is named."""
        spans = {_UNITS[unit] * int(count or 1) for count, unit in _SPAN.findall(self._text)}
        steps = [days for cue, days in _NEARBY.items() if re.search(cue, self._text)]
        return {
            *(day + span * sign for day in self._known for span in spans for sign in (1, -1)),
            *(day + timedelta(step) for day in self._spoken for step in steps),
        }

    @cached_property
    def _edges(self) -> set[date]:
        """Such as "the end of next month"."""
        found = set()
        for edge, which, period in _EDGE.findall(self._text):
            length = {"quarter": 3, "year": 12}.get(period, 1)
            for day in self._spoken:
                month = day.month - (day.month - 1) % length if period in _UNITS else _month(period)
                steps = (
                    {"next ": [1], "last ": [-1], "": [0]}[which] if period in _UNITS else [0, 12]
                )
                for step in steps:
                    first = date(day.year, month, 1) + relativedelta(months=step * length)
                    found.add(
                        first + relativedelta(months=length, days=-1) if edge == "end" else first
                    )
        return found


def _parts(match: re.Match[str]) -> tuple[int, int, int]:
    """The year, which is 0 if none is given, the month and the day."""
    year = match["year"] or "0"
    return int(year) + 2000 * (len(year) == 2), _month(match["month"]), int(match["day"])


def _month(name: str) -> int:
    return int(name) if name.isdigit() else _MONTHS.index(name[:3].casefold()) + 1


def _days(years: Collection[int], month: int, day: int) -> Iterator[date]:
    for year in (year for year in years if 1900 <= year < 2100):
        with suppress(ValueError):
            yield date(year, month, day)


def _readings(clock: re.Match[str]) -> set[int]:
    """The minutes since midnight that it can mean: `9:30` is in the morning or the evening."""
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    half, part = (clock["half"] or "").lower(), (clock["part"] or "").lower()
    early = hour % 12 * 60 + minute
    if hour > 12 or not (half or part):
        is_open = 0 < hour <= 12 and not clock["hour"].startswith("0")
        return {early, early + _HALF_DAY} if is_open else {hour * 60 + minute}
    is_early = half == "a" or part == "morning" or (part == "night" and hour % 12 < 5)
    return {early if is_early else early + _HALF_DAY}


def _without(text: str, matches: Collection[re.Match[str]]) -> str:
    pieces, done = [], 0
    for start, end in sorted(match.span() for match in matches):
        pieces.append(text[done:start])
        done = max(done, end)
    return "…".join([*pieces, text[done:]])
