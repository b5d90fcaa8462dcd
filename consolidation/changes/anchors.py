"""Tie an edit to the text that it replaces and to its place, and find it again later (rule 7).

A place is the text's headings and its lead-in: the phrases that come before it in its own paragraph
or list item, and in those that it is nested under.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

from consolidation.changes.model import Edit, EditPlace
from consolidation.errors import ConflictError
from consolidation.memory.blocks import LINE, block_tokens
from consolidation.memory.front_matter import read_front_matter
from consolidation.text.hashing import digest
from consolidation.text.tokens import words

_JOINED_LEFT = re.compile(r"(?:\w|\w[-./])\Z", re.ASCII)
_JOINED_RIGHT = re.compile(r"[-./]?\w", re.ASCII)
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
_LABEL = re.compile(r"(?:\S.*:\**|\*\*[^*]+\*\*|\w+)\s*")
_PHRASE_END = re.compile(r"[.!?:]\**\s|\s[-–—]\s|[\n|]")
_SPACE = re.compile(r"\s*")
_NEAREST = 4
"""How many phrases of a lead-in an edit keeps."""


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

    if not old:  # An insertion takes in the nearest line with text on each side.
        line_before = max(padded.rfind("\n", 0, len(padded[:start].rstrip())), 0)
        line_after = re.compile(r"\s*[^\n]*\n?").match(padded, end)
        left = _widen(padded, line_before, start, -1, is_unique)
        right = _widen(padded, end, line_after.end() if line_after else end, +1, is_unique)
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


@dataclass
class _Block:
    """A list item's own text, a paragraph, or a label such as `Staging:`."""

    start: int
    end: int
    indent: int
    parents: tuple["_Block", ...]


class _Places:
    """The headings and the nesting of one text, from which any offset's place is read."""

    def __init__(self, text: str) -> None:
        self._text, self._body = text, read_front_matter(text)[1]

    def headings(self, offset: int) -> tuple[str, ...]:
        """Return the hashes of the headings above an offset."""
        if offset <= self._body:
            return ()
        return self._sections[bisect_right(self._sections, offset, key=lambda s: s[0]) - 1][1]

    @property
    def all_headings(self) -> set[tuple[str, ...]]:
        return {headings for _, headings in self._sections}

    def place(self, start: int, end: int) -> EditPlace:
        """Describe a span's place. An insertion gets no lead-in: its anchor has both sides."""
        above, own = self._lead_in(start) if self._text[start:end].strip() else ([], [])
        # One word names what follows, and so is never corrected.
        labels = (p for p in above if len(found := words(p)) == 1 and found[0].isalpha())
        nearest = [*above[-_NEAREST:], *own[-_NEAREST:]]
        return EditPlace(
            headings=self.headings(start),
            labels=tuple(map(_hash, labels)),
            lead_in=tuple(_hash(phrase) for phrase in nearest if self._text.count(phrase) == 1),
        )

    def is_at(self, offset: int, place: EditPlace) -> bool:
        """Whether the offset is at the place.

        A phrase of the lead-in may have been corrected since, so one that is missing counts against
        the offset only if it stands elsewhere in the file.
        """
        if self.headings(offset) != place.headings:
            return False
        if not place.labels and not place.lead_in:
            return True
        here = {_hash(phrase) for phrases in self._lead_in(offset) for phrase in phrases}
        missing = set(place.lead_in) - here
        return here >= set(place.labels) and not (missing and missing & self._phrases)

    def _lead_in(self, offset: int) -> tuple[list[str], list[str]]:
        """Return the phrases of the enclosing blocks, and the earlier ones of the own block."""
        if offset <= self._body:
            return [], []
        offset += len(space[0]) if (space := _SPACE.match(self._text, offset)) else 0
        if not (count := bisect_right(self._blocks, offset, key=lambda block: block.start)):
            return [], []
        block = self._blocks[count - 1]
        above = "".join(self._text[parent.start : parent.end] for parent in block.parents)
        return _whole_phrases(above), _whole_phrases(self._text[block.start : offset])

    @cached_property
    def _phrases(self) -> set[str]:
        return set(map(_hash, _whole_phrases(f"{self._text[self._body :]}\n")))

    @cached_property
    def _lines(self) -> list[re.Match[str]]:
        return list(LINE.finditer(self._text, self._body))

    @cached_property
    def _sections(self) -> list[tuple[int, tuple[str, ...]]]:
        """Where the text under each heading starts, and the headings above it."""
        found: list[tuple[int, tuple[str, ...]]] = [(0, ())]
        titles: dict[str, str] = {}
        for token in block_tokens(self._text[self._body :]):
            if token.type == "heading_open" and token.level == 0:
                titles = {tag: title for tag, title in titles.items() if tag < token.tag}
                titles[token.tag] = _hash(token.title)
                found.append((self._lines[token.last - 1].end(), tuple(titles.values())))
        return found

    @cached_property
    def _blocks(self) -> list[_Block]:
        found: list[_Block] = []
        sections = {start for start, _ in self._sections}
        nesting: tuple[_Block, ...] = ()
        for line in (line for line in self._lines if line[0].strip()):
            is_item = _ITEM.match(line[0])
            is_label = not is_item and _LABEL.fullmatch(line[0])
            last = nesting[-1] if nesting else None
            if last and last.end == line.start() and last.indent >= 0 and not (is_item or is_label):
                last.end = line.end()
            else:
                indent = -1 if is_label else len(line[0]) - len(line[0].lstrip())
                parents = tuple(block for block in nesting if block.indent < indent)
                found.append(_Block(*line.span(), indent, parents))
                nesting = (*parents, found[-1])
            if line.end() in sections:
                nesting = ()
        return found


@lru_cache(maxsize=4)
def places_in(text: str) -> _Places:
    """Return the text's places. They are cached, as each edit of a change asks for them."""
    return _Places(text)


def _whole_phrases(text: str) -> list[str]:
    """Split text into phrases, and leave out an unfinished one at its end."""
    return [phrase for phrase in _PHRASE_END.split(text)[:-1] if re.search(r"[^\W\d]", phrase)]


def _hash(phrase: str) -> str:
    return digest(*words(phrase) or [phrase])[:8]
