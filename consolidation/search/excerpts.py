"""The part of a long text that best shows why it was found."""

import re

from consolidation.search.terms import analyzer, read_query, spaced

LENGTH = 300
LEAD = 60
"""Characters that are shown before the first match."""

_COMMENT = re.compile(r"^<!--.*?-->", re.DOTALL | re.MULTILINE)


def excerpt(text: str, query: str) -> tuple[str, set[str]]:
    """One line from where the text holds most of the query, and the words in it that match."""
    stems = analyzer()
    wanted = {term for unit in read_query(query, stems).units for term in unit}
    lines = (" ".join(line.split()) for line in _COMMENT.sub("", text).splitlines())
    text = " · ".join(filter(None, lines))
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
