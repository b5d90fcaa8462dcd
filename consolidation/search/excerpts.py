"""The part of a long text that best shows why it was found."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from consolidation.search.terms import analyzer, read_query, spaced

LENGTH = 300
LEAD = 60
"""Characters that are shown before the first match."""

_COMMENT = re.compile(r"^<!--.*?-->", re.DOTALL | re.MULTILINE)
_parser = MarkdownIt("commonmark", {"html": False}).enable(["table"])


def excerpt(text: str, query: str, *, markdown: bool = False) -> tuple[str, set[str]]:
    """One line from where the text holds most of the query, and the words in it that match."""
    stems = analyzer()
    wanted = {term for unit in read_query(query, stems).units for term in unit}
    text = _COMMENT.sub("", text)
    lines = _plain_blocks(text) if markdown else text.splitlines()
    text = " · ".join(" ".join(line.split()) for line in lines if line.strip())
    words = set(re.findall(r"[^\W_]+", spaced(text)))
    matching = {word for word in words if wanted.intersection(stems.analyze(word))}
    start = text.lower().find(" ".join(query.lower().split()))
    if start < 0:
        starts = range(0, len(text), LEAD)
        held = [[word for word in matching if word in text[s : s + LENGTH - LEAD]] for s in starts]
        best = max(range(len(held)), key=lambda window: len(held[window]), default=0)
        start = min((text.find(word, best * LEAD) for word in held[best]), default=0) if held else 0
    start = max(min(start - LEAD, len(text) - LENGTH), 0)
    end = start + LENGTH
    return f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}", matching


def _plain_blocks(markdown: str) -> Iterator[str]:
    """The words of each block. Underscores stay, since they are mostly part of a name."""
    for block in _parser.parse(markdown):
        pieces = (
            " " if t.type.endswith("break") else t.markup if "_" in t.markup else t.content
            for t in block.children or [block]
        )
        yield "".join(pieces)
