"""Pick the part of a long text that best shows why it was found."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from consolidation.text.keywords import analyzer, read_query, spaced
from consolidation.text.sentences import one_line

LENGTH = 300
LEAD = 60
"""The characters that are shown before the first match."""

_COMMENT = re.compile(r"^<!--.*?-->", re.DOTALL | re.MULTILINE)
_parser = MarkdownIt("commonmark", {"html": False}).enable(["table"])


def excerpt(text: str, query: str, *, markdown: bool = False) -> tuple[str, set[str]]:
    """Return one line from where the text holds most of the query, and the words that match."""
    stems = analyzer()
    wanted = {term for unit in read_query(query, stems).units for term in unit}
    text = _COMMENT.sub("", text)
    lines = _plain_blocks(text) if markdown else text.splitlines()
    text = " · ".join(one_line(line) for line in lines if line.strip())
    words = set(re.findall(r"[^\W_]+", spaced(text)))
    matching = {word for word in words if wanted.intersection(stems.analyze(word))}
    if (start := text.lower().find(one_line(query.lower()))) < 0:
        start = _densest_match(text, matching)
    start = max(min(start - LEAD, len(text) - LENGTH), 0)
    end = start + LENGTH
    return f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}", matching


def _densest_match(text: str, words: set[str]) -> int:
    """Return where the first of the words stands in the window that holds the most of them."""

    def held(window: int) -> list[str]:
        return [word for word in words if word in text[window : window + LENGTH - LEAD]]

    best = max(range(0, len(text), LEAD), key=lambda window: len(held(window)), default=0)
    return min((text.find(word, best) for word in held(best)), default=0)


def _plain_blocks(markdown: str) -> Iterator[str]:
    """Yield each block without its markup. Underscores stay, as they are mostly part of a name."""
    for block in _parser.parse(markdown):
        pieces = (
            " " if t.type.endswith("break") else t.markup if "_" in t.markup else t.content
            for t in block.children or [block]
        )
        yield "".join(pieces)
