"""Split text into words, terms and tokens.

A word is a run of letters or digits. A term is the stem of a word that is no stop word. A token
keeps a path, flag or version whole, and a literal is a token that is not an ordinary word.
"""

import re
import threading
from collections.abc import Iterator
from functools import lru_cache

import snowballstemmer

from consolidation.text.wordlists import GENERIC_WORDS, NEGATIONS, STOP_WORDS

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
CODE_SPAN = re.compile(r"`[^`\n]+`")
WRAPPED_CODE_SPAN = re.compile(r"`[^`\n]+(?:\n[^`\n]+)?`")
"""A span of code that may run on to a second line."""
WORD = re.compile(rf"[{CJK}]|[^\W_{CJK}]+")
_TOKEN = re.compile(
    rf"""[a-z][a-z0-9+.-]{{0,20}}://[^\s<>"'`)\]]*[^\s<>"'`)\].,;:!?]
    |[{CJK}]
    |(?:--?(?=[a-z])|\.{{0,2}}/|~/|\.(?=[a-z]))?(?:[^\W{CJK}]|(?<=\d),(?=\d{{3}}\b))+
     (?:[-./\\:@=]+[^\W{CJK}]+)*/?""",
    re.VERBOSE | re.IGNORECASE,
)
_stemmer = snowballstemmer.stemmer("english")
_stemmer_lock = threading.Lock()


def words(text: str) -> list[str]:
    """Return the words in lower case, with `n't` as `not`. Each CJK character is a word."""
    return WORD.findall(re.sub(r"n['’]t\b", " not", text.casefold()))


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Return the English stem of a lower-case word."""
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


def terms(text: str) -> set[str]:
    """Return the stems of the words that are not stop words. Negations are among them."""
    return {stem(word) for word in words(text) if word not in STOP_WORDS}


GENERIC_TERMS = terms(" ".join(GENERIC_WORDS))


def topic_terms(text: str) -> set[str]:
    """Return the terms that say what a text is about: no negation, and no generic word."""
    return terms(text) - GENERIC_TERMS - NEGATIONS


def tokens(text: str) -> Iterator[re.Match[str]]:
    """Find the words, with each path, address, flag, version and number kept whole."""
    return _TOKEN.finditer(text)


def is_literal(token: str) -> bool:
    """Whether a token is a number, version, path, flag or identifier rather than a word."""
    return bool(re.search(r"[\d/\\_@=]|\w\.\w\w|^[-.]|[a-z][A-Z]", token))


def literals(text: str) -> set[str]:
    """Return the literal tokens, and every token inside backticks, in lower case."""
    found = {token[0] for token in tokens(text) if is_literal(token[0])}
    found.update(token[0] for code in WRAPPED_CODE_SPAN.findall(text) for token in tokens(code))
    return {token.casefold() for token in found}
