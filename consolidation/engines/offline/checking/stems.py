"""Stems, at the speed that reading a whole history needs."""

import re
import threading
from collections.abc import Set
from functools import lru_cache

from consolidation.engines.offline.checking import cues
from consolidation.language import IRREGULAR, STOP_WORDS
from consolidation.search.terms import analyzer, encodable, spaced

_JOIN = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_SILENT = re.compile(r"\b(?:19|20)(?=\d0s\b)|(?<=\b[A-Za-z][Pp]u|\b[A-Z][A-Z]U)s\b")
"""What the stemmer leaves on: the century of "1990s", and the plural of "GPUs"."""
_local = threading.local()


def all_stems(text: str) -> list[str]:
    """In order, stop words included."""
    if not hasattr(_local, "analyzer"):
        _local.analyzer = analyzer()
    text = _SILENT.sub("", text) if "0s" in text or "Us" in text or "pus" in text else text
    found: list[str] = _local.analyzer.analyze(spaced(encodable(text)))
    return found


STOP = frozenset(all_stems(" ".join(STOP_WORDS)))
LIGHT = frozenset(all_stems(cues.LIGHT_WORDS))
_BASE = {all_stems(form)[0]: all_stems(base)[0] for form, base in IRREGULAR.items()}


@lru_cache(maxsize=4096)
def stems(text: str) -> frozenset[str]:
    """Those of the words that carry meaning. `retryLimit` and `retry_limit` are two words."""
    found = set(all_stems(text))
    if _JOIN.search(text):
        found.update(all_stems(_JOIN.sub(" ", text)))
    found.update([_BASE[form] for form in found & _BASE.keys()])
    return frozenset(found.difference(STOP, _BASE))


@lru_cache(maxsize=4096)
def topical(text: str) -> frozenset[str]:
    """The stems that can say what a text is about: no light word and no number."""
    return frozenset(stem for stem in stems(text) - LIGHT if not stem[0].isdigit())


def absent(wanted: Set[str], among: Set[str]) -> set[str]:
    """The wanted stems that are not there, even shortened: `db` stands for `database`."""
    return {
        one
        for one in wanted - among
        if not any(_shortens(one, other) or _shortens(other, one) for other in among)
    }


def _shortens(short: str, long: str) -> bool:
    if short[0] != long[0] or len(short) < 2 or len(long) <= len(short) or not short.isalpha():
        return False
    if len(short) > 2:
        return long.startswith(short)
    return len(long) > 5 and short[1] in long[1:] and short[1] not in "aeiou"
