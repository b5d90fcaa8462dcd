"""Lay out the bar charts of the latest nights. nights.html draws them as SVG."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from consolidation.api.status import PastNight
from consolidation.web.rendering import dollars

MOST_NIGHTS = 30
_FEWEST_SLOTS = 10
"""A chart has room for at least this many bars, so that a few do not grow wide."""
_LEFT, _RIGHT, _TOP, _BASE = 44, 336, 10, 120


@dataclass(frozen=True)
class Bar:
    night: PastNight
    value: str
    x: float
    width: float
    height: float


@dataclass(frozen=True)
class Chart:
    title: str
    bars: list[Bar]
    """Oldest first."""
    ticks: list[tuple[float, str]]
    """The height and label of each grid line."""
    left: int = _LEFT
    right: int = _RIGHT
    base: int = _BASE


def charts(newest_first: Sequence[PastNight]) -> list[Chart]:
    nights = newest_first[:MOST_NIGHTS][::-1]
    whole = "{:,.0f}".format
    return [
        _chart("Changes", nights, [night.run.changes for night in nights], whole, 2),
        _chart("Stale notes", nights, [night.run.doubted for night in nights], whole, 2),
        _chart("Cost", nights, [night.usage.cost for night in nights], dollars, 0.02),
    ]


def _chart(
    title: str,
    nights: Sequence[PastNight],
    values: Sequence[float],
    spell: Callable[[float], str],
    least: float,
) -> Chart:
    """Lay out one measure. Its axis reaches at least `least`, and `spell` words its values."""
    top, tall = _round_up(max([least, *values])), _BASE - _TOP
    slot = (_RIGHT - _LEFT) / max(len(nights), _FEWEST_SLOTS)
    bars = [
        Bar(
            night,
            spell(value),
            x=round(_LEFT + (index + 0.15) * slot, 1),
            width=round(0.7 * slot, 1),
            height=max(round(tall * value / top, 1), 1),
        )
        for index, (night, value) in enumerate(zip(nights, values, strict=True))
    ]
    return Chart(title, bars, [(_BASE - tall * share, spell(top * share)) for share in (0, 0.5, 1)])


def _round_up(value: float) -> float:
    """Return the next round number whose half is round too."""
    unit = 10.0 ** math.floor(math.log10(value))
    return next(step * unit for step in (1, 2, 4, 6, 8, 10) if step * unit >= value)
