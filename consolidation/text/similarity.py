"""Measure how alike two texts are by their terms."""

import math
import re
from collections.abc import Set

from consolidation.text.tokens import stem, words
from consolidation.text.wordlists import STOP_WORDS


def jaccard(one: Set[str], other: Set[str]) -> float:
    """Return the share of all their terms that both have."""
    return len(one & other) / (len(one | other) or 1)


def idf(total: float, holding: float) -> float:
    """Return the inverse document frequency of a term that `holding` of `total` texts have."""
    return math.log(1 + total / holding)


def is_reordered(text: str, other: str) -> bool:
    """Whether the other has the text's words in another order, which changes what they say.

    "Tests write logs" is not "write tests". A passive clause may have them in any order.
    """
    ours = [*dict.fromkeys(stem(word) for word in words(text) if word not in STOP_WORDS)]
    for clause in re.split(r"[,;:.]\s|\n", other):
        theirs = [term for term in dict.fromkeys(map(stem, words(clause))) if term in ours]
        if theirs != sorted(theirs, key=ours.index) and not re.search(r"\b(?:is|are|be)\b", clause):
            return True
    return False
