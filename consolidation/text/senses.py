"""Reduce words to their senses, so that two wordings of one fact can be compared.

A sense is a stem that a word shares with its synonyms. Filler and negations have none.
"""

import re
from functools import lru_cache

from consolidation.text.numbers import NUMBER_WORDS
from consolidation.text.tokens import stem, words
from consolidation.text.wordlists import FILLER, NEGATORS, STOP_WORDS, SYNONYMS

_SYNONYMS = {stem(word): stem(meant) for word, meant in SYNONYMS.items()}
_FILLER = frozenset(map(stem, FILLER))


@lru_cache(maxsize=100_000)
def sense(word: str) -> str:
    """Return the sense of a lower-case word, or "" if the word states no fact."""
    if word in NUMBER_WORDS:
        return NUMBER_WORDS[word]
    if word in STOP_WORDS or word in NEGATORS or stem(word) in _FILLER:
        return ""
    meant = _SYNONYMS.get(stem(word), stem(word))
    return "" if meant == stem("before") else meant  # Its synonyms are stop words, as it is.


def senses(text: str) -> frozenset[str]:
    """Return the senses of a text's words."""
    return frozenset(filter(None, map(sense, plain_words(text))))


def plain_words(text: str) -> list[str]:
    """Return the words of a text, with `5,000` as one."""
    return words(re.sub(r"(?<=\d),(?=\d{3})", "", text))
