"""Find the files, code names, people and services that a claim names."""

import calendar
import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from consolidation.checkout.references import Kind, references_in
from consolidation.text.words import FRAMING, NEGATIONS, STOP_WORDS, normal, sentences, stem, tokens

LONGEST_NAME = 3
"""Words. A longer run of capitals is a title."""
_CALENDAR = frozenset(
    name.casefold()
    for names in (calendar.month_name, calendar.month_abbr, calendar.day_name, calendar.day_abbr)
    for name in names
)
_CODE = re.compile(r"`[^`\n]+`")
_LINK_TARGET = re.compile(r"(?<=\])\([^)\s]*\)")
_WORD_BEFORE = re.compile(r"(?:[\w`,)][*_]* [*_]*|\w['’]s )$")
_PRODUCT = re.compile(r"[A-Z][a-z]*(?:[A-Z]+[a-z]*)?(?:\.(?:js|io|ai|com|dev|net|org))?")
_OWNS = re.compile(r"['’]s\b")
_DENIES = re.compile(r"['’]t\b")
_LABEL_END = re.compile(r"[*_]*\s?[:|]")


class ThingKind(StrEnum):
    FILE = "file"
    """Or a folder."""
    CODE = "code"
    """An identifier, a setting or a command."""
    NAME = "name"
    """A person, a service, a product or a place."""
    SUBJECT = "subject"
    """Other words that a model found to be a claim's subject: "staging database"."""


@dataclass(frozen=True)
class Thing:
    """Two spellings of one thing are equal."""

    key: str
    name: str = field(compare=False)
    """As the text spells it."""
    kind: ThingKind = field(compare=False)


_KINDS = {Kind.PATH: ThingKind.FILE, Kind.VERSION: ThingKind.NAME}


def key_of(name: str) -> str:
    """A name without what varies between spellings: case, backticks, `./`, a last `/` or `()`."""
    return normal(name).strip("`").removeprefix("./").removesuffix("()").rstrip("/")


def things_in(text: str, known: Container[str] = ()) -> list[Thing]:
    """The things that the text names, each once.

    Any word has a capital at the start of a sentence. There it counts only as an owner ("Ines's"),
    or if its key is among `known`: the things that other texts name.
    """
    found = []
    for reference in references_in(text):
        name = str(reference) if reference.kind is Kind.COMMAND else reference.text
        is_word = reference.kind is Kind.VERSION and (name.islower() or _is_ordinary(name))
        is_product = _PRODUCT.fullmatch(name) and f"`{name}" not in text  # GitHub, Next.js
        kind = ThingKind.NAME if is_product else _KINDS.get(reference.kind, ThingKind.CODE)
        if reference.kind is not Kind.COMMIT and not is_word:
            found.append(Thing(key_of(name), name, kind))
    prose = _prose(text)
    for start, end in sentences(prose):
        names = _proper_names(" ".join(prose[start:end].split()), known)
        found += (Thing(key_of(name), name, ThingKind.NAME) for name in names)
    return [thing for thing in dict.fromkeys(found) if thing.key]


def things_in_each(texts: Sequence[str]) -> list[list[Thing]]:
    """What each text names, with the others to tell names from words that only have a capital.

    A name that one text shows to be a name counts in all. A word that they more often write in
    lower case, such as "Step" or "Review", counts in none.
    """
    named = Counter(thing.key for text in texts for thing in things_in(text))
    lower = Counter(token[0] for text in texts for token in tokens(_prose(text)))

    def is_thing(thing: Thing) -> bool:
        parts = thing.key.split()
        return thing.kind is not ThingKind.NAME or any(lower[p] <= named[thing.key] for p in parts)

    return [list(filter(is_thing, things_in(text, named))) for text in texts]


def _prose(text: str) -> str:
    return _CODE.sub("`", _LINK_TARGET.sub("", text[:2000]))


def _proper_names(sentence: str, known: Container[str]) -> Iterator[str]:
    for run in _capitalised_runs(sentence):
        start, end = run[0].start(), run[-1].end()
        name = sentence[start:end]
        if len(run) > LONGEST_NAME or len(name) < 2 or stem(name.casefold()) in FRAMING:
            continue
        is_inside = _WORD_BEFORE.search(sentence[max(start - 8, 0) : start])
        if is_inside or key_of(name) in known or (_OWNS.match(sentence, end) and not run[1:]):
            yield name
        elif run[1:] and not _LABEL_END.match(sentence, end):  # "Ask Ines"
            rest = sentence[run[1].start() : end]
            if key_of(rest) in known or stem(run[0][0].casefold()) in FRAMING:
                yield rest


def _capitalised_runs(sentence: str) -> list[list[re.Match[str]]]:
    runs: list[list[re.Match[str]]] = []
    for token in tokens(sentence):
        word = token[0]
        is_word = word.replace("-", "").isalnum() and not _DENIES.match(sentence, token.end())
        if not word[0].isupper() or not is_word or _is_ordinary(word):
            continue
        if runs and sentence[runs[-1][-1].end() : token.start()] == " ":
            runs[-1].append(token)
        else:
            runs.append([token])
    return runs


def _is_ordinary(word: str) -> bool:
    """Whether a word has capitals for emphasis, or as a day or a month does."""
    lower = word.casefold()
    is_shouted = word.isupper() and word.isalpha() and len(word) > 4
    is_common = lower in STOP_WORDS or lower in NEGATIONS
    return is_shouted or is_common or lower in _CALENDAR or lower.removesuffix("s") in _CALENDAR
