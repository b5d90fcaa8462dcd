"""Tell proper names from words that only have a capital."""

import re
from collections.abc import Container, Iterator

from consolidation.text.hashing import normal
from consolidation.text.tokens import GENERIC_TERMS, stem, terms, tokens
from consolidation.text.wordlists import MONTHS, NEGATIONS, SENTENCE_OPENERS, STOP_WORDS, WEEKDAYS

MOST_WORDS = 3
"""A longer run of words with capitals is a title, and no name."""
_CALENDAR = {spelling for name in (*MONTHS, *WEEKDAYS) for spelling in (name, name[:3])}
_OPENERS = terms(" ".join(SENTENCE_OPENERS))
_SENTENCE_START = re.compile(r"(?:\A|[.!?:]\**\s|\n)[\s*>_\"'(-]*\Z")
_OBJECT_OF_VERB = re.compile(r"\s+(?:(?:the|a|an|all|any|each|every|it|them|no|only)\b|`)")
_WORD_BEFORE = re.compile(r"(?:[\w`,)][*_]* [*_]*|\w['’]s )$")
_POSSESSIVE = re.compile(r"['’]s\b")
_CONTRACTED_NOT = re.compile(r"['’]t\b")
_LABEL_END = re.compile(r"[*_]*\s?[:|]")


def is_name(token: re.Match[str]) -> bool:
    """Whether a token may be a name. In doubt it is one, so that the verifier checks it."""
    text, plain = token.string, token[0].casefold()
    if token[0] == "May" and not opens_sentence(token):
        return True  # It is the one month that is also a stop word.
    if not token[0][0].isupper() or plain in STOP_WORDS or terms(plain) <= _OPENERS:
        return False
    if text.startswith(("'t", "’t"), token.end()):  # It is the first half of "Don't".
        return False
    comes_first = _SENTENCE_START.search(text[max(token.start() - 12, 0) : token.start()])
    is_inflected = plain.endswith(("ed", "ing", "ly")) and len(plain) > 6
    return not (comes_first and (is_inflected or _OBJECT_OF_VERB.match(text, token.end())))


def opens_sentence(token: re.Match[str]) -> bool:
    """Whether a token is the first of a sentence or line."""
    return bool(_SENTENCE_START.search(token.string, 0, token.start()))


def proper_names(sentence: str, known: Container[str] = ()) -> Iterator[str]:
    """Yield the runs of words that surely are names.

    Any word has a capital at the start of a sentence. There it counts only as an owner ("Ines's"),
    or if its normal form is among the `known` names.
    """
    for run in _capitalised_runs(sentence):
        start, end = run[0].start(), run[-1].end()
        name = sentence[start:end]
        if len(run) > MOST_WORDS or len(name) < 2 or stem(name.casefold()) in GENERIC_TERMS:
            continue
        is_inside = _WORD_BEFORE.search(sentence[max(start - 8, 0) : start])
        is_owner = len(run) == 1 and _POSSESSIVE.match(sentence, end)
        if is_inside or is_owner or normal(name) in known:
            yield name
        elif len(run) > 1 and not _LABEL_END.match(sentence, end):  # As in "Ask Ines".
            rest = sentence[run[1].start() : end]
            if normal(rest) in known or stem(run[0][0].casefold()) in GENERIC_TERMS:
                yield rest


def is_common_word(word: str) -> bool:
    """Whether a word with capitals is no name: a stop word, a day, a month, or one in emphasis."""
    lower = word.casefold()
    is_shouted = word.isupper() and word.isalpha() and len(word) > 4
    is_small = lower in STOP_WORDS or lower in NEGATIONS
    return is_shouted or is_small or lower.removesuffix("s") in _CALENDAR


def _capitalised_runs(sentence: str) -> list[list[re.Match[str]]]:
    runs: list[list[re.Match[str]]] = []
    for token in tokens(sentence):
        word = token[0]
        if not word[0].isupper() or not word.replace("-", "").isalnum() or is_common_word(word):
            continue
        if _CONTRACTED_NOT.match(sentence, token.end()):
            continue
        if runs and sentence[runs[-1][-1].end() : token.start()] == " ":
            runs[-1].append(token)
        else:
            runs.append([token])
    return runs
