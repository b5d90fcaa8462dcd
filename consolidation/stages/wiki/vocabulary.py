"""The words of a text that can tell one subject from another."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from consolidation.language import NEGATIONS, STOP_WORDS, stem
from consolidation.transcripts.redaction import MASK

_PLAIN = """
    note notes memory memories user users md txt misc miscellaneous general stuff thing things
    today yesterday tomorrow day days daily week weeks month months year years hour hours minute
    minutes second seconds am pm monday tuesday wednesday thursday friday saturday sunday mondays
    tuesdays wednesdays thursdays fridays saturdays sundays january february march april june july
    august september october november december
    two three four five six seven eight nine ten first last next new old every any always only
    must need needs needed use uses used using want wants wanted get gets got go goes make makes
    made keep keeps kept take takes put puts say says said see ask asks asked set give gives
    live lives like likes dislike dislikes prefer prefers instead rather per etc don doesn isn
    still already even ever else many much less least within between against across since unless
    whether however current currently recent key important complete completed done updated
    work start starts end ends phase step steps apply why how way yes ok www http https com
"""
PLAIN = frozenset(_PLAIN.split()) | STOP_WORDS | NEGATIONS
"""Words that any subject might use."""

_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
_PIECE = re.compile(rf"([{_UNSPACED}]+)|[^\W_{_UNSPACED}]+")
_HIRAGANA = re.compile("[\u3040-\u309f]+")


def is_unspaced(word: str) -> bool:
    return bool(re.match(f"[{_UNSPACED}]", word))


def pieces(text: str) -> Iterator[re.Match[str]]:
    """Words, and runs of a script that has no spaces."""
    return _PIECE.finditer(_HIRAGANA.sub("、", text.replace(MASK, ";")))


@lru_cache(maxsize=100_000)
def term_of(word: str) -> str:
    """The word's stem, or nothing if it is plain, a number or a hash."""
    word = word.casefold()
    numeric = word[0].isdigit() or sum(map(str.isdigit, word)) > 2
    return "" if word in PLAIN or numeric or not 1 < len(word) < 30 else stem(word)


def telling(text: str) -> list[str]:
    """The terms of the text, in order. Where there are no spaces, pairs of characters."""
    found: list[str] = []
    for piece in pieces(text):
        if piece[1]:
            found += map("".join, pairwise(piece[1]))
        elif term := term_of(piece[0]):
            found.append(term)
    return found


def names_something(title: str) -> bool:
    """Whether a name or heading says more than `Notes` or a date does."""
    return bool(telling(title))
