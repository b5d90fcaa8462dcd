"""A file that holds a list, cut into pieces, and its text with some of them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Self

from consolidation.changes import edits
from consolidation.changes.model import Edit
from consolidation.memory import Memory
from consolidation.memory.front_matter import read_front_matter
from consolidation.memory.layout import BLOCK_END, BLOCK_START
from consolidation.memory.notes import Document, Entry
from consolidation.memory.parsing import marked_block
from consolidation.stages.promote.outline import Piece, joined, outline, placed

TAIL_HEADING = "More notes"


@dataclass
class IndexFile:
    path: str
    document: Document | None
    block: bool
    """Only a marked block of the file is the list."""
    span: tuple[int, int]
    """Of the pieces."""
    _numbers: Iterator[int] = field(default_factory=lambda: count(2))

    @classmethod
    def of(cls, memory: Memory, path: str, *, block: bool = False) -> Self:
        document = memory.documents.get(path)
        text = document.text if document else ""
        if not block:
            start, end = read_front_matter(text)[1], len(text)
        elif marked := marked_block(text):
            start, end = text.index("\n", marked[0]) + 1, text.rindex("\n", *marked) + 1
        else:
            start = end = len(text)
        blank = text[start : end - len(text[start:end].lstrip())]
        return cls(path, document, block, (start + blank.rfind("\n") + 1, end))

    @property
    def text(self) -> str:
        return self.document.text if self.document else ""

    @cached_property
    def entries(self) -> dict[float, Entry]:
        """By the offset of their line."""
        return {entry.start: entry for entry in (self.document.entries if self.document else ())}

    @cached_property
    def pieces(self) -> list[Piece]:
        return outline(self.text, *self.span, {entry.start for entry in self.entries.values()})

    @cached_property
    def title(self) -> tuple[Piece, ...]:
        """The heading that all the rest stands under, if there is one."""
        tops = {(*piece.under, piece)[0] for piece in self.pieces}
        return tuple(top for top in tops if len(tops) == 1 and top.level == 1)

    def new_piece(self, text: str, before: Piece | None) -> Piece:
        """A line for the end of the list, which follows all that were made earlier."""
        edge = before.start if before else self.span[1] + 2
        place = edge - 1 / next(self._numbers)
        return Piece(place, place, text, "", before.under if before else self._tail, bullet=True)

    @staticmethod
    def is_tail(piece: Piece) -> bool:
        return bool(piece.under) and piece.under[-1].title == TAIL_HEADING

    @cached_property
    def _tail(self) -> tuple[Piece, ...]:
        """New lines must not seem to belong to the user's last section."""
        last = self.pieces[-1] if self.pieces else None
        above = () if last is None else (*last.under, last) if last.level else last.under
        if self.block or above == self.title or above[-1].title == TAIL_HEADING:
            return above
        level, place = above[len(self.title)].level, self.span[1] + 1
        heading = f"{'#' * level} {TAIL_HEADING}\n"
        return (*self.title, Piece(place, place, heading, "\n", self.title, level))

    def listing(self, texts: Mapping[Piece, str]) -> str:
        """What would count against the budget."""
        if self.block:
            return f"{BLOCK_START}\n{joined(texts)}{BLOCK_END}\n"
        return self.text[: self.span[0]] + joined(texts)

    def places(self, arriving: Iterable[Piece]) -> list[Piece]:
        """Where the pieces of another file would stand in this one."""
        return list(placed(self.pieces, arriving, self.span[1] + 3))

    def edits_for(self, texts: Mapping[Piece, str], front_matter: str = "") -> list[Edit]:
        """Leave the file with these pieces. It gets `front_matter` if it is new."""
        body = joined(texts)
        if body == joined({piece: piece.text for piece in self.pieces}):
            return []
        head, tail = self.text[: self.span[0]], self.text[self.span[1] :]
        if self.block and not marked_block(self.text):
            lead = "" if not head or head.endswith("\n\n") else "\n" * (2 - head.endswith("\n"))
            head, tail = f"{head}{lead}{BLOCK_START}\n", f"{BLOCK_END}\n"
        if not self.document:
            return [edits.create(self.path, front_matter + head + body + tail)]
        return edits.rewrite(self.document, head + body + tail)


def has_list(memory: Memory) -> bool:
    """Whether the host has a list, and its files are missing or else could be read."""
    layout = memory.layout
    if not layout.index or (layout.block and layout.index not in memory.documents):
        return False
    return all(
        (path in memory.documents and path not in memory.pages)
        or (
            path not in memory.unread
            and not (layout.root / path).is_symlink()
            and not (layout.root / path).is_dir()
            and path not in memory.pages
        )
        for path in filter(None, (layout.index, layout.overflow))
    )
