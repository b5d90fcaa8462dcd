"""Shorten a text for an index line, without changing what it says."""

import re

from consolidation.text.links import unlinked
from consolidation.text.sentences import one_line, sentences
from consolidation.text.tokens import words
from consolidation.text.wordlists import NEGATIONS

_FEWEST_CHARACTERS = 20

_UNBREAKABLE = re.compile(
    r"`[^`]*`|\[[^\]]*\]\([^)]*\)|\[\[.*?\]\]|\*\*.+?\*\*|\([^()]*\)|\"[^\"]*\""
)
_CLAUSE_END = re.compile(r";\s|\s[—–]\s|,?\s(?=(?:because|so|which|since)\s)|,\s(?=and\s)|[；，]")
_QUALIFIERS = NEGATIONS | {"unless", "except", "only", "until", "but", "if", "when", "instead"}


def shorten(text: str, limit: int) -> str:
    """Return the start of the text, ending in `…` if more follows.

    It is the first clause where it can be, and never ends before a word that would qualify it.
    Where no such start fits, the result is "".
    """
    text = one_line(text)
    if len(text) <= limit:
        return text
    masked = _UNBREAKABLE.sub(lambda found: "x" * len(found[0]), text)
    clauses = {found.start() for found in _CLAUSE_END.finditer(masked)}
    clauses |= {end for _, end in sentences(masked)} | {len(text)}
    spaces = {found.start() for found in re.finditer(" ", masked)} or {limit - 1}

    def is_safe(end: int) -> bool:
        rest = words(text[end : min(later for later in clauses if later > end)])
        return _QUALIFIERS.isdisjoint(rest[:1] if end in clauses else rest)

    for end in (*sorted(clauses), *sorted(spaces, reverse=True)):
        if _FEWEST_CHARACTERS <= end < limit and is_safe(end):
            return text[:end].rstrip(".,;:。 ") + "…"
    return ""


def inert(hook: str) -> str:
    """Return the hook with no local link, no comment, and no `@path` that a host would import."""
    return re.sub(r"(`[^`]*`)|((?<!\S)@|<(?=!--))", lambda m: m[1] or f"\\{m[2]}", unlinked(hook))
