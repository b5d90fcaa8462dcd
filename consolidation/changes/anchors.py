"""Tie an edit to the text that it replaces and to its place, and find it again later (rule 7)."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from consolidation.changes.model import Edit
from consolidation.changes.places import places_in
from consolidation.errors import ConflictError

_JOINED_LEFT = re.compile(r"(?:\w|\w[-./])\Z", re.ASCII)
_JOINED_RIGHT = re.compile(r"[-./]?\w", re.ASCII)


@dataclass(frozen=True)
class Location:
    """The span of a file that an edit replaces."""

    start: int
    end: int
    loose: bool = False
    """Whether it is an insertion that found only one of its two neighbours."""


def anchor(path: str, text: str, start: int, end: int, new: str) -> Edit:
    """Build an edit of `text[start:end]`, with enough text beside it to be found only there."""
    places = places_in(text)
    place = places.place(start, end)
    # With a line end on each side, the ends of a file look like those of any line.
    padded, start, end = f"\n{text}\n", start + 1, end + 1
    old = padded[start:end]

    def is_unique(left: int, right: int) -> bool:
        """Whether the span occurs once under its headings, or for an insertion in the file."""
        found = (at + start - left - 1 for at in _occurrences(padded, padded[left:right]))
        rivals = (at for at in found if not old or places.headings(at) == place.headings)
        return len(list(islice(rivals, 2))) == 1

    if not old:
        left = _widen(padded, _line_before(padded, start), start, -1, is_unique)
        right = _widen(padded, end, _line_after(padded, end), +1, is_unique)
    else:
        first = start - (padded[start - 1] == "\n" and old.endswith("\n"))
        choices = [
            (_widen(padded, first, end, -1, is_unique), end),
            (first, _widen(padded, first, end, +1, is_unique)),
        ]
        unique = [
            (left, right)
            for left, right in choices
            if is_unique(left, right) and left in _occurrences(padded, padded[left:right])
        ]
        left, right = min(unique or [(0, len(padded))], key=lambda span: span[1] - span[0])
    before, after = padded[left:start], padded[end:right]
    return Edit(path=path, old=old, new=new, before=before, after=after, place=place)


def locate(text: str, edit: Edit) -> Location:
    """Find where the edit applies in `text`. A missing or ambiguous anchor is a conflict."""
    padded, old, places = f"\n{text}\n", edit.old or "", places_in(text)

    def starts(wanted: str, offset: int) -> list[int]:
        found = (at + offset - 1 for at in _occurrences(padded, wanted))
        placed = (at for at in found if not edit.place or places.is_at(at, edit.place))
        return list(islice(placed, 2))

    exact = starts(edit.before + old + edit.after, len(edit.before))
    if len(exact) == 1 and 0 <= exact[0] <= len(text) - len(old):
        return Location(exact[0], exact[0] + len(old))
    if not old and not exact:
        for side, offset in ((edit.before, len(edit.before)), (edit.after, 0)):
            if side.strip() and len(found := starts(side, offset)) == 1:
                start = min(max(found[0], 0), len(text))
                return Location(start, start, loose=True)
        if not (edit.before + edit.after).strip():
            return Location(0, 0, loose=True)
    state = "stands there more than once" if len(exact) > 1 else "is no longer there"
    raise ConflictError(f"{edit.path} has changed: the text that this change needs {state}.")


def _occurrences(text: str, wanted: str) -> Iterator[int]:
    """Yield each offset at which `wanted` stands without cutting a word, number or path."""
    opens, closes = bool(re.match(r"\w", wanted)), bool(re.match(r"\w", wanted[-1:]))
    at = text.find(wanted)
    while at >= 0:
        cuts_left = opens and _JOINED_LEFT.search(text, max(at - 2, 0), at)
        if not cuts_left and not (closes and _JOINED_RIGHT.match(text, at + len(wanted))):
            yield at
        at = text.find(wanted, at + 1)


def _widen(
    text: str, start: int, end: int, direction: int, is_unique: Callable[[int, int], bool]
) -> int:
    """Move one end of the span outwards, by whole words, until the span is unique."""
    reach = 0
    while True:
        if direction < 0:
            edge = max(start - reach, 0)
            while reach and edge and not text[edge].isspace():
                edge -= 1
            span, at_limit = (edge, end), edge == 0
        else:
            edge = min(end + reach, len(text))
            while reach and edge < len(text) and not text[edge - 1].isspace():
                edge += 1
            span, at_limit = (start, edge), edge == len(text)
        if at_limit or is_unique(*span):
            return edge
        reach = 2 * reach + 1


def _line_before(text: str, offset: int) -> int:
    """Return the offset of the line end ahead of the last line with text before `offset`."""
    return max(text.rfind("\n", 0, len(text[:offset].rstrip())), 0)


def _line_after(text: str, offset: int) -> int:
    """Return the offset just past the first line with text after `offset`."""
    line = re.compile(r"\s*[^\n]*\n?").match(text, offset)
    return line.end() if line else offset
