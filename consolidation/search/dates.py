"""The day, month or year that a query names, and how near an event is to it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from dateutil.relativedelta import relativedelta
from numpy.typing import NDArray

DAY = 86_400
DAYS_AFTER = 7
"""People tell of a thing for some time after it, so nearness halves slowly after the period."""
DAYS_BEFORE = 2

_NAMES = "january february march april may june july august september october november december"
_MONTHS = [name[:3] for name in _NAMES.split()]
_MONTH = rf"(?P<month>{'|'.join(_NAMES.split() + _MONTHS)}|sept)\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_FORMS = [
    re.compile(rf"(?<![\w/.-]){form}", re.IGNORECASE)
    for form in (
        rf"{_YEAR}-(?P<month>\d\d)(?:-{_DAY})?",
        rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"(?:in|during|of|last|early|late|mid)[ -]{_MONTH}",
        rf"(?:in|during|of) {_YEAR}",
    )
]


@dataclass(frozen=True)
class Period:
    """In seconds since 1970."""

    start: int
    end: int

    def nearness(self, seconds: NDArray[np.int64]) -> NDArray[np.float64]:
        """1 within the period, and falling towards 0 on both sides."""
        early = np.maximum(self.start - seconds, 0) / (DAYS_BEFORE * DAY)
        late = np.maximum(seconds - self.end, 0) / (DAYS_AFTER * DAY)
        return np.exp2(-np.minimum(early + late, 50))


def named_period(query: str, now: Callable[[], datetime]) -> Period | None:
    """The most exact date in the query. Without a year, it is the latest such date by `now`."""
    for form in _FORMS:
        if found := form.search(query):
            try:
                return _period(found.groupdict(), now)
            except ValueError:  # Such as 31 February.
                continue
    return None


def _period(parts: dict[str, str | None], now: Callable[[], datetime]) -> Period:
    year, month, day = (parts.get(name) for name in ("year", "month", "day"))
    name = (month or "1").lower()
    number = int(name) if name.isdigit() else _MONTHS.index(name[:3]) + 1
    start = datetime(int(year or now().year), number, int(day or 1), tzinfo=UTC)
    if not year and start > now():
        start -= relativedelta(years=1)
    length = relativedelta(days=1) if day else relativedelta(months=1 if month else 12)
    return Period(int(start.timestamp()), int((start + length).timestamp()))
