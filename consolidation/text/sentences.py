"""Split a paragraph into sentences.

A claim is a sentence, so stored claim keys rest on where these end. That must not change.
"""

import re
from collections.abc import Iterator

from consolidation.text.tokens import WORD, WRAPPED_CODE_SPAN
from consolidation.text.wordlists import STOP_WORDS

_SENTENCE_END = re.compile(r"""[.!?][.!?]{0,5}["')\]*_”’]{0,5}(?=\s)|[。！？]|\n""")
_ABBREVIATION = re.compile(r"\b(?:e\.g|i\.e|vs?|cf|approx|incl|Mr|Mrs|Ms|Dr|St|Prof|[A-Z])\.$")
_SHORTEST_WRAPPED_LINE = 60


def one_line(text: str) -> str:
    """Return the text with each run of white space as one space."""
    return " ".join(text.split())


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each sentence of a paragraph, whose lines may be wrapped."""
    masked = WRAPPED_CODE_SPAN.sub(lambda code: "`" * len(code[0]), text)
    start = 0
    ends = [end.end() for end in _SENTENCE_END.finditer(masked) if _ends_sentence(masked, end)]
    for end in (*ends, len(text)):
        piece = text[start:end]
        if WORD.search(piece):
            yield start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())
        start = end


def split_sentences(text: str) -> list[str]:
    """Return the sentences of a paragraph, each on one line."""
    return [one_line(text[start:end]) for start, end in sentences(text)]


def first_sentence(text: str) -> str:
    """Return the first sentence, on one line."""
    start, end = next(sentences(text), (0, len(text)))
    return one_line(text[start:end])


def _ends_sentence(text: str, end: re.Match[str]) -> bool:
    if end[0] != "\n":
        return not _ABBREVIATION.search(text, max(end.start() - 8, 0), end.end())
    line = text[text.rfind("\n", 0, end.start()) + 1 : end.start()].rstrip()
    following = text[end.end() : end.end() + 20].lstrip(" \t>")
    if not line or following.startswith(("**", "- ", "* ")):
        return True
    runs_on = line.endswith(",") or line.rsplit(None, 1)[-1] in STOP_WORDS
    return len(line) < _SHORTEST_WRAPPED_LINE and following[:1].isupper() and not runs_on
