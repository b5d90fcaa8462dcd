"""Split text into words, terms, tokens, senses and key phrases, and compare texts by them.

- A word is a run of letters or digits, and a term is the stem of a word that is no stop word.
- A token keeps a path, flag or version whole. A literal is a token that is not an ordinary word.
- A sense is a stem that a word shares with its synonyms. Filler and negations have none.
- A key phrase is a run of words that can tell one subject from another.
"""

import math
import re
import threading
import unicodedata
from collections.abc import Iterator, Set
from functools import cache, lru_cache

import Stemmer

from consolidation.text.wordlists import (
    FILLER,
    GENERIC_WORDS,
    NEGATIONS,
    NEGATORS,
    NUMBER_WORDS,
    PLAIN_WORDS,
    STOP_WORDS,
    SYNONYMS,
)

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
_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()


def words(text: str) -> list[str]:
    """Return the words in lower case, with `n't` as `not`. Each CJK character is a word."""
    return WORD.findall(re.sub(r"n['’]t\b", " not", text.casefold()))


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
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


@lru_cache(maxsize=1000)
def prose_terms(text: str) -> frozenset[str]:
    """Return the topic terms of a text, without those of its numbers, paths and code."""
    return frozenset(topic_terms(text) - terms(" ".join(literals(text))))


def split_identifiers(text: str) -> str:
    """Return the text with a space between the parts of names such as `maxRetries2`."""
    return re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", text)


# Senses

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
    return frozenset(filter(None, map(sense, plain_words(text))))


def plain_words(text: str) -> list[str]:
    """Return the words of a text, with `5,000` as one."""
    return words(re.sub(r"(?<=\d),(?=\d{3})", "", text))


# Key phrases

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
_PHRASE_END = re.compile(r"[\u3040-\u309f]+|\[redacted\]")
"""Japanese particles and endings, and a masked secret, end a phrase."""

Terms = tuple[str, ...]


@cache
def _whole_word() -> re.Pattern[str]:
    """Return the pattern of a word, with the vowel marks that `\\w` leaves out in many scripts."""
    marks = "".join(c for c in map(chr, range(0x300, 0x3100)) if unicodedata.category(c)[0] == "M")
    return re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}][{marks}\u200c]*)+")


def is_unspaced(word: str) -> bool:
    """Whether the word is in a script that is written without spaces."""
    return bool(re.match(f"[{_UNSPACED}]", word))


def whole_words(text: str) -> list[str]:
    """Return the words. In a script without spaces, a whole run of letters is one word."""
    return _whole_word().findall(unicodedata.normalize("NFC", text))


@lru_cache(maxsize=100_000)
def _key_term(word: str) -> str:
    """Return the word's stem, or "" if it is plain, a number or a hash."""
    word = word.casefold()
    numeric = word[0].isdigit() or sum(map(str.isdigit, word)) > 2
    return "" if word in PLAIN_WORDS or numeric or not 1 < len(word) < 30 else stem(word)


def key_phrases(text: str) -> Iterator[list[str]]:
    """Yield each unbroken run of words that are not plain."""
    text = _PHRASE_END.sub(";", unicodedata.normalize("NFC", text))
    run, end = list[str](), 0
    for word in _whole_word().finditer(text):
        is_key = bool(_key_term(word[0]))
        if run and (not is_key or text[end : word.start()] not in (" ", "-", "_")):
            yield run
            run = []
        run += [word[0]] * is_key
        end = word.end()
    if run:
        yield run


def key_terms(text: str) -> Terms:
    """Return the stems of the words in the text's key phrases, in order."""
    return tuple(_key_term(word) for run in key_phrases(text) for word in run)


def has_phrase(terms: Terms, name: Terms) -> bool:
    """Whether the terms of the name stand among the others, in one unbroken run."""
    if len(name) == 1 and is_unspaced(name[0]):
        return any(name[0] in term for term in terms)
    return bool(name) and f" {' '.join(name)} " in f" {' '.join(terms)} "


# Similarity


def jaccard(one: Set[str], other: Set[str]) -> float:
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
