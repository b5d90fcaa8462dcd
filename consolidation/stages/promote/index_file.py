"""Cut an index file into pieces that can move by themselves, and put it together again."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, pairwise

from consolidation.changes import edits
from consolidation.changes.model import Edit
from consolidation.memory import Memory
from consolidation.memory.blocks import block_tokens
from consolidation.memory.front_matter import read_front_matter
from consolidation.memory.parsing import BLOCK_END, BLOCK_START, marked_block

TAIL_HEADING = "More notes"
"""The heading for new lines, so that they do not seem to belong to the user's last section."""

_LEAD_IN = re.compile(r"(?::\W*|^\*\*.*\*\*\s*)\Z")
_STAYS_WITH_PREVIOUS = ("numbered", "table_open", "fence", "code_block", "hr", "html_block")


@dataclass(eq=False, slots=True)
class Piece:
    """A heading, a bullet, or a paragraph with the list, table or code that follows it.

    Pieces are written in the order of `start`. A new piece has no length, and gets a fraction
    between two offsets, so that no other piece needs renumbering.
    """

    start: float
    end: float
    text: str
    gap: str = ""
    """The blank lines after it, which `end` includes."""
    under: tuple["Piece", ...] = ()
    """Its headings, outermost first."""
    level: int = 0
    """A heading's level, and 0 for any other piece."""
    bullet: bool = False

    @property
    def title(self) -> str:
        """The first line, without the marks of a heading, of emphasis or of code."""
        return re.sub(r"^[\s#]+|\s+#*\s*$|[*`]", "", self.text.partition("\n")[0])


Texts = dict[Piece, str]
"""The pieces that a file is to hold, each with its text. An empty text keeps only the headings."""


class IndexFile:
    """A file that holds a list. With `block`, the list is only the file's marked block."""

    def __init__(self, memory: Memory, path: str, *, block: bool = False) -> None:
        self.path, self.block = path, block
        self.document = memory.documents.get(path)
        self.text = text = self.document.text if self.document else ""
        self.entries = {e.start: e for e in self.document.entries} if self.document else {}
        """The index lines, by their offset."""
        if not block:
            start, end = read_front_matter(text)[1], len(text)
        elif marked := marked_block(text):
            start, end = text.index("\n", marked[0]) + 1, text.rindex("\n", *marked) + 1
        else:
            start = end = len(text)
        blank = text[start : end - len(text[start:end].lstrip())]
        self.start, self.end = start + blank.rfind("\n") + 1, end
        self._numbers = count(2)

    @cached_property
    def pieces(self) -> list[Piece]:
        """The pieces in order. A heading is among them only if nothing stands under it."""
        beginnings = [*self._beginnings(), (self.end, 0, False)]
        pieces: list[Piece] = []
        above: tuple[Piece, ...] = ()
        for (start, level, bullet), (end, *_) in pairwise(beginnings):
            whole = self.text[start:end]
            size = whole.find("\n", len(whole.rstrip())) + 1 or len(whole)
            if level:
                above = tuple(heading for heading in above if heading.level < level)
            lines = whole[:size].removesuffix("\n") + "\n"
            pieces.append(Piece(start, end, lines, whole[size:], above, level, bullet))
            if level:
                above = (*above, pieces[-1])
        headings = {heading for piece in pieces for heading in piece.under}
        return [piece for piece in pieces if piece not in headings]

    @cached_property
    def title(self) -> tuple[Piece, ...]:
        """The one top-level heading that all the rest stands under, or nothing."""
        tops = {(*piece.under, piece)[0] for piece in self.pieces}
        return tuple(top for top in tops if len(tops) == 1 and top.level == 1)

    def texts(self) -> Texts:
        return {piece: piece.text for piece in self.pieces}

    def new_piece(self, text: str, before: Piece | None, *, bullet: bool = True) -> Piece:
        """Make a piece that goes ahead of `before`, or else last, and after earlier new ones."""
        place = (before.start if before else self.end + 2) - 1 / next(self._numbers)
        return Piece(place, place, text, "", before.under if before else self._tail, bullet=bullet)

    def place(self, arriving: Iterable[Piece]) -> Iterator[Piece]:
        """Yield a copy of each piece of another file, placed under the same headings here.

        Headings that this file lacks are added at its end.
        """
        lasts = {_texts(piece.under): piece for piece in self.pieces}
        known = {_texts((*h.under, h)): h for piece in self.pieces for h in piece.under}
        for piece in arriving:
            names = _texts(piece.under)
            if (last := lasts.get(names)) or (self.pieces and not names):
                place = (last.start + 1 if last else 0) - 1 / (2 + piece.start)
                yield replace(piece, start=place, end=place, under=last.under if last else ())
                continue
            under: tuple[Piece, ...] = ()
            for depth, heading in enumerate(piece.under, 1):
                under += (known.setdefault(names[:depth], self._appended(heading, under)),)
            yield self._appended(piece, under)

    def loaded_text(self, texts: Texts) -> str:
        """Return what would count against the budget if the file held these pieces."""
        if self.block:
            return f"{BLOCK_START}\n{_join(texts)}{BLOCK_END}\n"
        return self.text[: self.start] + _join(texts)

    def edits_for(self, texts: Texts, front_matter: str = "") -> list[Edit]:
        """Return the edits that leave these pieces in the file. A new file gets `front_matter`."""
        if texts == self.texts() or (body := _join(texts)) == _join(self.texts()):
            return []
        head, tail = self.text[: self.start], self.text[self.end :]
        if self.block and not marked_block(self.text):
            lead = "" if not head or head.endswith("\n\n") else "\n" * (2 - head.endswith("\n"))
            head, tail = f"{head}{lead}{BLOCK_START}\n", f"{BLOCK_END}\n"
        if not self.document:
            return [edits.create(self.path, front_matter + head + body + tail)]
        return edits.rewrite(self.document, head + body + tail)

    def _beginnings(self) -> Iterator[tuple[int, int, bool]]:
        """Yield where each piece begins, its level as a heading, and whether it is a bullet."""
        part = self.text[self.start : self.end]
        breaks = (self.start + found.end() for found in re.finditer(r"\r\n?|\n", part))
        lines = [self.start, *breaks, self.end]
        is_open = introduces_list = False
        for token in block_tokens(part):
            is_item = token.type == "list_item_open" and token.level == 1
            if not (is_item or token.level == 0) or token.type.endswith("list_open"):
                continue
            start, end = lines[token.first], lines[token.last]
            kind = ("numbered" if token.info else "bullet") if is_item else token.type
            if kind == "heading_open" or start in self.entries:
                yield start, 0 if is_item else int(token.tag[1]), is_item
                is_open = introduces_list = False
            elif not (is_open and (kind in _STAYS_WITH_PREVIOUS or (introduces_list and is_item))):
                yield start, 0, kind == "bullet"
                ending = self.text[start:end].strip()[-200:]
                is_open, introduces_list = True, not is_item and bool(_LEAD_IN.search(ending))

    @cached_property
    def _tail(self) -> tuple[Piece, ...]:
        """The headings that a new last line stands under."""
        last = self.pieces[-1] if self.pieces else None
        above = () if last is None else (*last.under, last) if last.level else last.under
        if self.block or above == self.title or above[-1].title == TAIL_HEADING:
            return above
        level, place = above[len(self.title)].level, self.end + 1
        heading = f"{'#' * level} {TAIL_HEADING}\n"
        return (*self.title, Piece(place, place, heading, "\n", self.title, level))

    def _appended(self, piece: Piece, under: tuple[Piece, ...]) -> Piece:
        """Copy another file's piece to a place after all others, new ones included."""
        shift = self.end + 3
        return replace(piece, start=piece.start + shift, end=piece.end + shift, under=under)


def _texts(headings: Iterable[Piece]) -> tuple[str, ...]:
    return tuple(heading.text for heading in headings)


def _join(texts: Mapping[Piece, str]) -> str:
    """Return the pieces as one text, in order and under their headings."""
    present = {heading: heading.text for piece in texts for heading in piece.under} | dict(texts)
    ordered = sorted(filter(present.get, present), key=lambda piece: piece.start)
    parts = [present[piece] + _gap(piece, following) for piece, following in pairwise(ordered)]
    return "".join([*parts, *(present[piece] for piece in ordered[-1:])])


def _gap(piece: Piece, following: Piece) -> str:
    """Return the blank lines between two pieces. Former neighbours keep those that they had."""
    if piece.start < piece.end == following.start or (piece.level and not following.level):
        return piece.gap
    return "" if piece.bullet and following.bullet else "\n"
