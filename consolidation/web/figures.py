"""Lay out the nights' bar charts and the wiki's graph. nights.html and wiki.html draw them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from consolidation.api.notes import PageView
from consolidation.api.status import PastNight
from consolidation.web.rendering import dollars

MOST_NIGHTS = 30
_FEWEST_SLOTS = 10
"""A chart has room for at least this many bars, so that a few do not grow wide."""
_LEFT, _RIGHT, _TOP, _BASE = 44, 336, 10, 120
MOST_PAGES = 60
WIDE, NARROW = 760, 370
_ROW, _LEAST_HEIGHT = 22, 280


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
    bars = []
    for index, (night, value) in enumerate(zip(nights, values, strict=True)):
        x, width = round(_LEFT + (index + 0.15) * slot, 1), round(0.7 * slot, 1)
        bars.append(Bar(night, spell(value), x, width, max(round(tall * value / top, 1), 1)))
    return Chart(title, bars, [(_BASE - tall * share, spell(top * share)) for share in (0, 0.5, 1)])


def _round_up(value: float) -> float:
    """Return the next round number whose half is round too."""
    unit = 10.0 ** math.floor(math.log10(value))
    return next(step * unit for step in (1, 2, 4, 6, 8, 10) if step * unit >= value)


@dataclass(frozen=True)
class Node:
    page: PageView
    x: float
    y: float
    size: float
    side: int
    """-1 on the left of the ring, 1 on the right."""


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    links: dict[str, list[Node]]
    """By path, the pages that each links to or is linked from."""
    left_out: int
    height: int
    width: int

    @property
    def letters(self) -> int:
        """How many letters of a title fit beside the ring."""
        return 26 if self.width == WIDE else 16

    def curve(self, one: Node, other: Node) -> str:
        """Return an SVG path that bends towards the middle, and is the same from either end."""
        x = (one.x + other.x + self.width) / 4
        y = (one.y + other.y + self.height) / 4
        return f"M{one.x} {one.y}Q{x:.1f} {y:.1f} {other.x} {other.y}"


def graph(pages: Sequence[PageView], width: int = WIDE) -> Graph:
    """Lay out the pages on a ring or, in a large wiki, those with the most links.

    On a ring with even rows, no label can cover another, however the pages are linked.
    """
    near: dict[str, set[str]] = {page.path: set() for page in pages}
    for page in pages:
        for target in near.keys() & page.pages:
            near[page.path].add(target)
            near[target].add(page.path)
    ranked = sorted(pages, key=lambda page: (-len(near[page.path]), -len(page.notes), page.path))
    ring = _neighbours_together({page.path: page for page in ranked[:MOST_PAGES]}, near)
    right = -(-len(ring) // 2)
    height = max((right + 1) * _ROW, _LEAST_HEIGHT if len(ring) > 2 else 3 * _ROW)
    nodes = {
        page.path: _node(page, side, (row + 0.5) / len(column), width, height)
        for side, column in ((1, ring[:right]), (-1, ring[right:][::-1]))
        for row, page in enumerate(column)
    }
    links = {path: [nodes[p] for p in sorted(near[path] & nodes.keys())] for path in nodes}
    return Graph(list(nodes.values()), links, len(pages) - len(nodes), height, width)


def _neighbours_together(pages: dict[str, PageView], near: dict[str, set[str]]) -> list[PageView]:
    """Order the pages depth first, so that linked pages stand side by side and few links cross."""
    ring: dict[str, PageView] = {}
    stack = list(pages)[::-1]
    while stack:
        if (path := stack.pop()) not in ring:
            ring[path] = pages[path]
            stack += sorted(near[path] & pages.keys())
    return list(ring.values())


def _node(page: PageView, side: int, down: float, width: int, height: int) -> Node:
    radius = 170 if width == WIDE else 60
    x = width / 2 + side * radius * math.sqrt(1 - (2 * down - 1) ** 2)
    size = min(3 + 1.4 * math.sqrt(len(page.notes)), 10)
    return Node(page, round(x, 1), round(down * height, 1), round(size, 1), side)
