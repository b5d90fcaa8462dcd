"""Measure a text in a model's tokens, and shorten it to fit a request or an index line."""

import math
import re
from collections.abc import Iterator, Set

from consolidation.text.markdown import unlinked
from consolidation.text.sentences import SAFE_CUT, one_line, sentences
from consolidation.text.tokens import terms, words
from consolidation.text.wordlists import QUALIFIERS

BYTES_PER_TOKEN = 3.5
"""In notes. Real ones have more, so that an estimate errs high."""
CHARACTERS_PER_TOKEN = 2.5
"""In a request, which holds much code and JSON."""


def estimate_tokens(text: str) -> int:
    """Estimate the tokens of notes, for a budget."""
    return math.ceil(len(text.encode("utf-8", "replace")) / BYTES_PER_TOKEN)


def request_tokens(text: str) -> int:
    """Estimate the tokens of a request, with one for each character that is not ASCII."""
    plain = len(text.encode("ascii", "ignore"))
    return math.ceil(plain / CHARACTERS_PER_TOKEN) + len(text) - plain


def most_tokens(text: str) -> int:
    """Return a count that even dense code stays below, with room for the server's own framing."""
    return len(text.encode("utf-8", "replace")) // 2 + 300


# Long texts, such as a program's output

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


# Index lines

_FEWEST_CHARACTERS = 20

_UNBREAKABLE = re.compile(
    r"`[^`]*`|\[[^\]]*\]\([^)]*\)|\[\[.*?\]\]|\*\*.+?\*\*|\([^()]*\)|\"[^\"]*\""
)


def shorten(text: str, limit: int) -> str:
    """Return the start of the text, ending in `…` if more follows.

    It is the first clause where it can be, and never ends before a word that would qualify it.
    Where no such start fits, the result is "".
    """
    text = one_line(text)
    if len(text) <= limit:
        return text
    masked = _UNBREAKABLE.sub(lambda found: "x" * len(found[0]), text)
    clauses = {found.start() for found in SAFE_CUT.finditer(masked)}
    clauses |= {end for _, end in sentences(masked)} | {len(text)}
    spaces = {found.start() for found in re.finditer(" ", masked)} or {limit - 1}

    def is_safe(end: int) -> bool:
        rest = words(text[end : min(later for later in clauses if later > end)])
        return QUALIFIERS.isdisjoint(rest[:1] if end in clauses else rest)

    for end in (*sorted(clauses), *sorted(spaces, reverse=True)):
        if _FEWEST_CHARACTERS <= end < limit and is_safe(end):
            return text[:end].rstrip(".,;:。 ") + "…"
    return ""


def inert(hook: str) -> str:
    """Return the hook with no local link, no comment, and no `@path` that a host would import."""
    return re.sub(r"(`[^`]*`)|((?<!\S)@|<(?=!--))", lambda m: m[1] or f"\\{m[2]}", unlinked(hook))
