"""Score how near in time an event is to the day, month or year that a query names."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from consolidation.text.dates import period_in

DAY = 86_400
DAYS_BEFORE, DAYS_AFTER = 2, 7
"""The days in which nearness halves. People go on talking of a thing for some time after it."""


@dataclass(frozen=True)
class Period:
    """A span of time, in seconds since 1970."""

    start: int
    end: int

    def nearness(self, seconds: NDArray[np.int64]) -> NDArray[np.float64]:
        """Score each time: 1 within the period, and falling towards 0 on both sides."""
        early = np.maximum(self.start - seconds, 0) / (DAYS_BEFORE * DAY)
        late = np.maximum(seconds - self.end, 0) / (DAYS_AFTER * DAY)
        return np.exp2(-np.minimum(early + late, 50))


def named_period(query: str, now: Callable[[], datetime]) -> Period | None:
    found = period_in(query, now)
    return Period(*(int(time.timestamp()) for time in found)) if found else None
