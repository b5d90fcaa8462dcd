"""Words for index lines, taken from the text that they stand for."""

import re
from collections.abc import Iterable

from consolidation.text.words import NEGATIONS, sentences, words

LONGEST_LINE = 150
"""Claude Code asks for index lines under this many characters."""
SHORTEST_HOOK = 60
_FEWEST_CHARACTERS = 20

_UNBREAKABLE = re.compile(
    r"`[^`]*`|\[[^\]]*\]\([^)]*\)|\[\[.*?\]\]|\*\*.+?\*\*|\([^()]*\)|\"[^\"]*\""
)
_CLAUSE_END = re.compile(r";\s|\s[—–]\s|,?\s(?=(?:because|so|which|since)\s)|,\s(?=and\s)|[；，]")
_QUALIFIERS = NEGATIONS | {"unless", "except", "only", "until", "but", "if", "when", "instead"}


def room_beside(link: str) -> int:
    """The characters that a hook may have, on a line whose other text is `link`."""
    return max(LONGEST_LINE - len(link), SHORTEST_HOOK)


def shortened(text: str, limit: int) -> str:
    """The start of the text, ending in `…` if more follows.

    It is the first clause where it can be, and never ends before a word that would qualify it.
    Where no such start exists, it is empty: the title is then all that the line says.
    """
    text = " ".join(text.split())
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


def contents(labels: Iterable[str], limit: int) -> str:
    """A hook that names the first subjects in a file."""
    distinct = [
        label for label in dict.fromkeys(labels) if label and not re.search(r"[\[<]", label)
    ]
    taken: list[str] = []
    for label in distinct:
        if len("; ".join([*taken, label])) < limit:
            taken.append(label)
    return "; ".join(taken) + ("…" if 0 < len(taken) < len(distinct) else "")


def inert(hook: str) -> str:
    """A hook that holds no link or comment, and that no host takes for an `@path` import."""
    hook = re.sub(r"!?\[([^\[\]]*)\]\((?![a-z]+:)[^()]*\)|\[\[([^\[\]]*)\]\]", r"\1\2", hook)
    return re.sub(r"(`[^`]*`)|((?<!\S)@|<(?=!--))", lambda m: m[1] or f"\\{m[2]}", hook)
