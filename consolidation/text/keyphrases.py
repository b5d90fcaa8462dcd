"""Key phrases: the runs of words in a text that can tell one subject from another."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

from consolidation.text.tokens import stem
from consolidation.text.wordlists import MONTHS, NEGATIONS, STOP_WORDS, WEEKDAYS

_PLAIN = """
    note notes memory memories user users md txt misc miscellaneous general stuff thing things
    today yesterday tomorrow day days daily week weeks month months year years hour hours minute
    minutes second seconds am pm
    two three four five six seven eight nine ten first last next new old every any always only
    must need needs needed use uses used using want wants wanted get gets got go goes make makes
    made keep keeps kept take takes put puts say says said see ask asks asked set give gives
    live lives like likes dislike dislikes prefer prefers instead rather per etc don doesn isn
    still already even ever else many much less least within between against across since unless
    whether however current currently recent key important complete completed done updated
    work start starts end ends phase step steps apply why how way yes ok www http https com
    project feedback reference overview summary status fix add added
"""
PLAIN = STOP_WORDS.union(NEGATIONS, MONTHS, WEEKDAYS, [f"{d}s" for d in WEEKDAYS], _PLAIN.split())
"""Words that any subject might use."""

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
_BREAK = re.compile(r"[\u3040-\u309f]+|\[redacted\]")
"""Japanese particles and endings, and a masked secret, end a phrase."""

Terms = tuple[str, ...]


@cache
def _word() -> re.Pattern[str]:
    """Return the pattern of a word, with the vowel marks that `\\w` leaves out in many scripts."""
    marks = "".join(c for c in map(chr, range(0x300, 0x3100)) if unicodedata.category(c)[0] == "M")
    return re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}][{marks}\u200c]*)+")


def is_unspaced(word: str) -> bool:
    """Whether the word is in a script that is written without spaces."""
    return bool(re.match(f"[{_UNSPACED}]", word))


def whole_words(text: str) -> list[str]:
    """Return the words. In a script without spaces, a whole run of letters is one word."""
    return _word().findall(unicodedata.normalize("NFC", text))


@lru_cache(maxsize=100_000)
def _term(word: str) -> str:
    """Return the word's stem, or "" if it is plain, a number or a hash."""
    word = word.casefold()
    numeric = word[0].isdigit() or sum(map(str.isdigit, word)) > 2
    return "" if word in PLAIN or numeric or not 1 < len(word) < 30 else stem(word)


def key_phrases(text: str) -> Iterator[list[str]]:
    """Yield each unbroken run of words that are not plain."""
    text = _BREAK.sub(";", unicodedata.normalize("NFC", text))
    run, end = list[str](), 0
    for word in _word().finditer(text):
        is_key = bool(_term(word[0]))
        if run and (not is_key or text[end : word.start()] not in (" ", "-", "_")):
            yield run
            run = []
        run += [word[0]] * is_key
        end = word.end()
    if run:
        yield run


def key_terms(text: str) -> Terms:
    """Return the stems of the words in the text's key phrases, in order."""
    return tuple(_term(word) for run in key_phrases(text) for word in run)


def has_phrase(terms: Terms, name: Terms) -> bool:
    """Whether the terms of the name stand among the others, in one unbroken run."""
    if len(name) == 1 and is_unspaced(name[0]):
        return any(name[0] in term for term in terms)
    return bool(name) and f" {' '.join(name)} " in f" {' '.join(terms)} "
