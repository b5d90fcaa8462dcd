"""Describe where in a file a text stands, so that an edit lands only there (rule 7).

A place is the text's headings and its lead-in: the phrases that come before it in its own paragraph
or list item, and in those that it is nested under.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property, lru_cache

from consolidation.changes.model import EditPlace
from consolidation.memory.blocks import LINE, block_tokens
from consolidation.memory.front_matter import read_front_matter
from consolidation.text.hashing import digest
from consolidation.text.tokens import words

_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
_LABEL = re.compile(r"(?:\S.*:\**|\*\*[^*]+\*\*|\w+)\s*")
_PHRASE_END = re.compile(r"[.!?:]\**\s|\s[-–—]\s|[\n|]")
_SPACE = re.compile(r"\s*")
_NEAREST = 4
"""How many phrases of a lead-in an edit keeps."""


@dataclass
class _Block:
    """A list item's own text, a paragraph, or a label such as `Staging:`."""

    start: int
    end: int
    indent: int
    parents: tuple["_Block", ...]


class Places:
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
        nearest = [*above[-_NEAREST:], *own[-_NEAREST:]]
        return EditPlace(
            headings=self.headings(start),
            labels=tuple(_hash(phrase) for phrase in above if _is_label(phrase)),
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
def places_in(text: str) -> Places:
    """Return the text's places. They are cached, as each edit of a change asks for them."""
    return Places(text)


def _whole_phrases(text: str) -> list[str]:
    """Split text into phrases, and leave out an unfinished one at its end."""
    return [phrase for phrase in _PHRASE_END.split(text)[:-1] if re.search(r"[^\W\d]", phrase)]


def _is_label(phrase: str) -> bool:
    """Whether the phrase is one word, which names what follows and so is never corrected."""
    return len(found := words(phrase)) == 1 and found[0].isalpha()


def _hash(phrase: str) -> str:
    return digest(*words(phrase) or [phrase])[:8]
