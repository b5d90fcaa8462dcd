"""Shorten a long text by keeping its most informative lines and sentences."""

import re
from collections.abc import Iterator, Set

from consolidation.text.tokens import terms

CUT = "[…]"
"""Stands where a text was shortened."""
MOST_PIECES = 2000
_PIECE = re.compile(r"\S[^\n]{0,200}?(?:[.!?](?=\s)|(?=\n)|\Z)|\S[^\n]{0,200}(?=\s)|\S{1,200}")
"""A line or a sentence of about 200 characters at most. The text is often a program's output."""
_OUTCOME = re.compile(
    r"error|fail|fatal|denied|not found|no such|deprecat|renam|moved|removed|passed|=>", re.I
)


def abridge(text: str, length: int, wanted: Set[str] = frozenset()) -> str:
    """Cut a text down to about `length` characters, with `CUT` in each gap.

    It keeps the pieces with the most `wanted` terms, then the first and the last, then those that
    report an outcome, and then the rest from both ends inwards.
    """
    if len(text) <= length:
        return text
    spans = [piece.span() for piece in _PIECE.finditer(text)]
    numbers = list(range(len(spans)))
    if not wanted:
        del numbers[MOST_PIECES // 2 : -MOST_PIECES // 2]

    def rank(number: int) -> tuple[int, bool, bool, float]:
        piece = text[slice(*spans[number])]
        inward = min(number + 0.5, len(spans) - 1 - number)
        shared = len(terms(piece) & wanted) if wanted else 0
        return -shared, inward >= 1, not _OUTCOME.search(piece), inward

    kept: list[tuple[int, int]] = []
    for number in sorted(numbers, key=rank):
        start, end = spans[number]
        if end - start > length and kept:
            break
        kept.append((start, min(end, start + length)))
        length -= end - start + len(CUT)
    return "".join(_with_gaps(text, sorted(kept)))


def _with_gaps(text: str, spans: list[tuple[int, int]]) -> Iterator[str]:
    position = 0
    for start, end in (*spans, (len(text), len(text))):
        gap = text[position:start]
        yield f" {CUT} " if gap.strip() else gap[:8]
        yield text[start:end]
        position = end
