"""Tie an edit to the text that it replaces, and find that text again later (rule 7)."""

import re
from dataclasses import dataclass

from consolidation.changes.model import Edit
from consolidation.errors import ConflictError

_JOINED_LEFT = re.compile(r"(?:\w|\w[-./])\Z", re.ASCII)
_JOINED_RIGHT = re.compile(r"[-./]?\w", re.ASCII)


@dataclass(frozen=True)
class Spot:
    start: int
    end: int
    loose: bool = False
    """An insertion that found only one of its two neighbours."""


def anchor(path: str, text: str, start: int, end: int, new: str) -> Edit:
    """An edit of `text[start:end]`, with just enough neighbouring text to be found only there."""
    # With a line end on each side, the ends of a file look like those of any line.
    padded, start, end = f"\n{text}\n", start + 1, end + 1
    old = padded[start:end]
    if not old:
        before = padded[_widen(padded, _line_before(padded, start), start, -1) : start]
        after = padded[end : _widen(padded, end, _line_after(padded, end), +1)]
        return Edit(path=path, old=old, new=new, before=before, after=after)
    first = start - (padded[start - 1] == "\n" and old.endswith("\n"))
    choices = [(_widen(padded, first, end, -1), end), (first, _widen(padded, first, end, +1))]
    unique = [span for span in choices if len(_places(padded, padded[slice(*span)])) == 1]
    left, right = min(unique or [(0, len(padded))], key=lambda span: span[1] - span[0])
    if not _places(padded, padded[left:right]):
        left, right = 0, len(padded)
    return Edit(path=path, old=old, new=new, before=padded[left:start], after=padded[end:right])


def locate(text: str, edit: Edit) -> Spot:
    """Where the edit applies in `text`. A missing or ambiguous anchor is a conflict."""
    padded, old = f"\n{text}\n", edit.old or ""
    places = _places(padded, edit.before + old + edit.after)
    if len(places) == 1 and 0 <= (start := places[0] + len(edit.before) - 1) <= len(text) - len(
        old
    ):
        return Spot(start, start + len(old))
    if not old and not places:
        for side, offset in ((edit.before, len(edit.before)), (edit.after, 0)):
            if side.strip() and len(found := _places(padded, side)) == 1:
                start = min(max(found[0] + offset - 1, 0), len(text))
                return Spot(start, start, loose=True)
        if not (edit.before + edit.after).strip():
            return Spot(0, 0, loose=True)
    state = "stands there more than once" if len(places) > 1 else "is no longer there"
    raise ConflictError(f"{edit.path} has changed: the text that this change needs {state}.")


def _places(text: str, wanted: str) -> list[int]:
    """Up to two places of `wanted` where it does not cut a word, a number or a path in two."""
    opens, closes = bool(re.match(r"\w", wanted)), bool(re.match(r"\w", wanted[-1:]))
    places: list[int] = []
    place = text.find(wanted)
    while place >= 0 and len(places) < 2:
        cuts_left = opens and _JOINED_LEFT.search(text, max(place - 2, 0), place)
        if not cuts_left and not (closes and _JOINED_RIGHT.match(text, place + len(wanted))):
            places.append(place)
        place = text.find(wanted, place + 1)
    return places


def _widen(text: str, start: int, end: int, direction: int) -> int:
    """Move one end of the span outwards, over white space, until the span is unique."""
    reach = 0
    while True:
        if direction < 0:
            edge = max(start - reach, 0)
            while reach and edge and not text[edge].isspace():
                edge -= 1
            span, at_limit = text[edge:end], edge == 0
        else:
            edge = min(end + reach, len(text))
            while reach and edge < len(text) and not text[edge - 1].isspace():
                edge += 1
            span, at_limit = text[start:edge], edge == len(text)
        if at_limit or len(_places(text, span)) == 1:
            return edge
        reach = 2 * reach + 1


def _line_before(text: str, offset: int) -> int:
    """The line end ahead of the last line with any text before `offset`."""
    return max(text.rfind("\n", 0, len(text[:offset].rstrip())), 0)


def _line_after(text: str, offset: int) -> int:
    """Just past the first line with any text after `offset`."""
    line = re.compile(r"\s*[^\n]*\n?").match(text, offset)
    return line.end() if line else offset
