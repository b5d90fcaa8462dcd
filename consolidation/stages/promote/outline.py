"""Cut an index into pieces that can move by themselves, and put some of them together again."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from consolidation.memory.tokens import block_tokens

_LEAD_IN = re.compile(r"(?::\W*|^\*\*.*\*\*\s*)\Z")
_FOLLOWERS = ("numbered", "table_open", "fence", "code_block", "hr", "html_block")


@dataclass(frozen=True, eq=False)
class Piece:
    """Whole lines: a heading, a bullet, or a paragraph with the list, table or code after it."""

    start: float
    end: float
    """Past `gap`. A new piece has no length, and lies between two offsets."""
    text: str
    gap: str = ""
    """The blank lines after it."""
    under: tuple["Piece", ...] = ()
    """Its headings, outermost first."""
    level: int = 0
    """Of a heading."""
    bullet: bool = False

    @property
    def title(self) -> str:
        """A heading's words."""
        return re.sub(r"^[\s#]+|\s+#*\s*$|[*`]", "", self.text.partition("\n")[0])


def outline(text: str, start: int, end: int, entries: Collection[int]) -> list[Piece]:
    """The pieces of `text[start:end]`. `entries` are the offsets at which index lines begin.

    A heading is a piece of its own only if nothing stands under it.
    """
    found = list(_beginnings(text, start, end, entries))
    pieces: list[Piece] = []
    above: tuple[Piece, ...] = ()
    for (first, level, bullet), (last, *_) in zip(found, [*found[1:], (end,)], strict=False):
        whole = text[first:last]
        size = whole.find("\n", len(whole.rstrip())) + 1 or len(whole)
        if level:
            above = tuple(heading for heading in above if heading.level < level)
        lines = whole[:size].removesuffix("\n") + "\n"
        pieces.append(Piece(first, last, lines, whole[size:], above, level, bullet))
        if level:
            above = (*above, pieces[-1])
    headings = {heading for piece in pieces for heading in piece.under}
    return [piece for piece in pieces if piece not in headings]


def _beginnings(
    text: str, start: int, end: int, entries: Collection[int]
) -> Iterator[tuple[int, int, bool]]:
    """Where each piece begins, its level as a heading, and whether it is a list item."""
    part = text[start:end]
    lines = [start, *(start + found.end() for found in re.finditer(r"\r\n?|\n", part)), end]
    is_open = introduced = False
    for token in block_tokens(part):
        item = token.type == "list_item_open" and token.level == 1
        if not (item or token.level == 0) or token.type.endswith("list_open"):
            continue
        first, last = lines[token.first], lines[token.last]
        kind = ("numbered" if token.info else "bullet") if item else token.type
        if kind == "heading_open" or first in entries:
            yield first, 0 if item else int(token.tag[1]), item
            is_open = introduced = False
        elif not (is_open and (kind in _FOLLOWERS or (introduced and item))):
            yield first, 0, kind == "bullet"
            is_open = True
            introduced = not item and bool(_LEAD_IN.search(text[first:last].strip()[-200:]))


def joined(texts: Mapping[Piece, str]) -> str:
    """These pieces in order, under their headings. An empty text leaves just the headings."""
    present = {heading: heading.text for piece in texts for heading in piece.under} | dict(texts)
    ordered = sorted(filter(present.get, present), key=lambda piece: piece.start)
    parts = []
    for piece, following in pairwise(ordered):
        parts += [present[piece], _gap(piece, following)]
    return "".join([*parts, *(present[piece] for piece in ordered[-1:])])


def _gap(piece: Piece, following: Piece) -> str:
    if piece.start < piece.end == following.start or (piece.level and not following.level):
        return piece.gap
    return "" if piece.bullet and following.bullet else "\n"


def placed(own: Collection[Piece], arriving: Iterable[Piece], beyond: int) -> Iterator[Piece]:
    """Each piece of another file, under the same headings among a file's `own` pieces.

    Headings that the file lacks go past the offset `beyond`.
    """
    lasts = {_names(piece.under): piece for piece in sorted(own, key=lambda piece: piece.start)}
    known = {_names((*h.under, h)): h for piece in own for h in piece.under}
    for piece in arriving:
        names, last = _names(piece.under), lasts.get(_names(piece.under))
        if last or (own and not names):
            between = (last.start + 1 if last else 0) - 1 / (2 + piece.start)
            yield replace(piece, start=between, end=between, under=last.under if last else ())
            continue
        under: tuple[Piece, ...] = ()
        for depth, heading in enumerate(piece.under, 1):
            if names[:depth] not in known:
                known[names[:depth]] = _shifted(heading, beyond, under)
            under = (*under, known[names[:depth]])
        yield _shifted(piece, beyond, under)


def _names(headings: Iterable[Piece]) -> tuple[str, ...]:
    return tuple(heading.text for heading in headings)


def _shifted(piece: Piece, by: float, under: tuple[Piece, ...]) -> Piece:
    return replace(piece, start=piece.start + by, end=piece.end + by, under=under)
