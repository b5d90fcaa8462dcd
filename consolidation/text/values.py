"""Find the details of a text that no other wording can stand for: numbers, names and code.

`values` gives them in a normal form, to compare two notes. `values_in` gives each with its place,
so that one can replace another. `numbers` and `is_name` are generous, for the verifier.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from consolidation.text.dates import (
    PLAIN_DATE,
    PLAIN_TIME,
    dates_in,
    time_key,
)
from consolidation.text.hashing import normal
from consolidation.text.sentences import one_line
from consolidation.text.tokens import (
    CODE_SPAN,
    GENERIC_TERMS,
    is_literal,
    literals,
    senses,
    stem,
    terms,
    tokens,
    topic_terms,
)
from consolidation.text.wordlists import (
    CARDINALS,
    KIND_OF,
    MONTHS,
    NEGATIONS,
    NUMBER_WORDS,
    ORDINALS,
    SENTENCE_OPENERS,
    STOP_WORDS,
    TENS,
    WEEKDAYS,
)

# Numbers

_ALL_WORDS = (
    CARDINALS
    | {word: number for number, word in enumerate(ORDINALS.split(), 1)}
    | {"once": 1, "twice": 2, "dozen": 12}
)
_SCALES = {"k": 1000, "hundred": 100, "thousand": 1000, "grand": 1000, "million": 1_000_000}
_DECIMAL = r"\d+(?:,\d{3})*(?:\.\d+)?"
_IN_DIGITS = re.compile(rf"({_DECIMAL})([km](?![a-z]))?")
_IN_WORDS = re.compile(
    rf"\b(?:({'|'.join(TENS.split())})[- ])?({'|'.join([*CARDINALS, *ORDINALS.split()])})\b"
)


def numbers(text: str) -> set[Decimal]:
    """Return every number that a lower-case text can mean. `5m` is both 5 and five million."""
    found = set()
    for digits, scale in _IN_DIGITS.findall(re.sub(r"(?<=\d)_(?=\d{3})", "", text)):
        number = Decimal(digits.replace(",", ""))
        found |= {"k": {number * 1000}, "m": {number * 1_000_000, number}}.get(scale, {number})
    found.update(map(Decimal, re.findall(r"[$£€]0\.(\d\d)\b", text)))
    found.update(Decimal(n) / 100 for n in re.findall(r"\b(\d\d?)(?: cents?| pence|p)\b", text))
    previous = Decimal(0)
    for word in re.findall(r"\d+(?:\.\d+)?|[a-z]+", text):
        if word in _SCALES:
            previous = (previous or Decimal(1)) * _SCALES[word]
            found.add(previous)
        elif word in _ALL_WORDS:
            tens = previous if previous >= 20 and previous % 10 == 0 else Decimal(0)
            previous = tens + _ALL_WORDS[word]
            found |= {Decimal(_ALL_WORDS[word]), previous}
        else:
            previous = Decimal(word if word[0].isdigit() and len(word) < 10 else 0)
    return found


def in_digits(text: str) -> str:
    """Return a lower-case text with "twenty-one" as "21", and "third" as "3th"."""

    def digits(found: re.Match[str]) -> str:
        number = _ALL_WORDS.get(found[1], 0) + _ALL_WORDS[found[2]]
        return f"{number}{'' if found[2] in CARDINALS else 'th'}"

    return _IN_WORDS.sub(digits, text)


# Names

MOST_NAME_WORDS = 3
"""A longer run of words with capitals is a title, and no name."""
_CALENDAR = {spelling for name in (*MONTHS, *WEEKDAYS) for spelling in (name, name[:3])}
_OPENERS = terms(" ".join(SENTENCE_OPENERS))
_SENTENCE_START = re.compile(r"(?:\A|[.!?:]\**\s|\n)[\s*>_\"'(-]*\Z")
_POSSESSIVE = re.compile(r"['’]s\b")
_CONTRACTED_NOT = re.compile(r"['’]t\b")
_LABEL_END = re.compile(r"[*_]*\s?[:|]")
_OBJECT_OF_VERB = re.compile(r"\s+(?:(?:the|a|an|all|any|each|every|it|them|no|only)\b|`)")
_WORD_BEFORE = re.compile(r"(?:[\w`,)][*_]* [*_]*|\w['’]s )$")


def is_name(token: re.Match[str]) -> bool:
    """Whether a token may be a name. In doubt it is one, so that the verifier checks it."""
    text, plain = token.string, token[0].casefold()
    if token[0] == "May" and not _SENTENCE_START.search(text, 0, token.start()):
        return True  # It is the one month that is also a stop word.
    if not token[0][0].isupper() or plain in STOP_WORDS or terms(plain) <= _OPENERS:
        return False
    if text.startswith(("'t", "’t"), token.end()):  # It is the first half of "Don't".
        return False
    comes_first = _SENTENCE_START.search(_before(token))
    is_inflected = plain.endswith(("ed", "ing", "ly")) and len(plain) > 6
    return not (comes_first and (is_inflected or _OBJECT_OF_VERB.match(text, token.end())))


def _before(token: re.Match[str]) -> str:
    return token.string[max(token.start() - 12, 0) : token.start()]


def proper_names(sentence: str, known: Container[str] = ()) -> Iterator[str]:
    """Yield the runs of words that surely are names.

    Any word has a capital at the start of a sentence. There it counts only as an owner ("Ines's"),
    or if its normal form is among the `known` names.
    """
    for run in _capitalised_runs(sentence):
        start, end = run[0].start(), run[-1].end()
        name = sentence[start:end]
        if len(run) > MOST_NAME_WORDS or len(name) < 2 or stem(name.casefold()) in GENERIC_TERMS:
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


# Values to compare

_QUANTITY = re.compile(r"(\d[\d,]*(?:\.\d+)?)(k?)(?:-?[a-z]+)*")
_HALF_DAY = re.compile(r"(?<=\d) ?([ap])\.?m\b", re.IGNORECASE)
_CHECKBOX = re.compile(r"\[([ xX])\]\s")
_SIGN = re.compile(r"[$€£¥](?=\d)|(?<=\d)%|[<>]=?(?= ?\d)|(?<![\w-])-(?=\d)|(?<=\w)(?:\+\+|#)")


@dataclass(frozen=True, slots=True)
class Value:
    """A detail in a normal form, so that two spellings of it are equal."""

    kind: str
    """`number`, `literal`, `code`, `name`, `sign`, or a kind of word such as `day`."""
    text: str


def values(sentence: str) -> Iterator[Value]:
    """Yield the values of a sentence, for comparing it with another."""
    code = [span.span() for span in CODE_SPAN.finditer(sentence)]
    for token in tokens(sentence):
        if value := _value(token, in_code=any(start < token.start() < end for start, end in code)):
            yield value
    yield from (Value("sign", sign) for sign in _SIGN.findall(sentence))
    yield from (Value("sign", f"{half.lower()}m") for half in _HALF_DAY.findall(sentence))
    if checkbox := _CHECKBOX.match(sentence):
        yield Value("sign", checkbox[0].lower())


def written_values(text: str) -> list[str]:
    """Return each span of code, literal and name as the text spells it, to seek it elsewhere."""
    pieces = text.split("`")
    found = pieces[1::2]
    prose = "`…`".join(pieces[::2])
    exact, name_end = literals(prose), None
    for token in tokens(prose):
        continues_name = name_end == token.start() - 1 and token[0][0].isupper()
        if token[0].casefold() in exact and not continues_name:
            found.append(token[0])
        elif is_name(token) and not _SENTENCE_START.search(prose, 0, token.start()):
            found.append(f"{found.pop()} {token[0]}" if continues_name else token[0])
            name_end = token.end()
    return found


def keeps_code(source: str, text: str) -> bool:
    """Whether everything in the source's backticks stands in the text, letter for letter."""
    flat = one_line(text)
    return all(one_line(code.strip("`")) in flat for code in CODE_SPAN.findall(source))


def _word_kind(word: str) -> str | None:
    """Return the kind of a lower-case word that is a value, such as `day` for "mondays"."""
    return KIND_OF.get(word) or KIND_OF.get(word.removesuffix("s"))


def _value(token: re.Match[str], *, in_code: bool) -> Value | None:
    written, plain = token[0], token[0].casefold()
    if quantity := _QUANTITY.fullmatch(plain):
        digits = quantity[1].replace(",", "")
        return Value("number", f"{digits}000" if plain == f"{digits}k" else digits)
    if (number := plain.partition("-")[0]) in NUMBER_WORDS:
        return Value("number", NUMBER_WORDS[number])
    if kind := _word_kind(plain):
        return Value(kind, plain)
    if is_literal(written):
        kind = "number" if plain[0].isdigit() else "literal"
        return Value(kind, written if plain[0] == "-" else plain.rstrip("/"))
    if in_code:
        return Value("code", plain)
    has_meaning = senses(plain) or (len(plain) == 1 and written != "I")
    if written[0].isupper() and has_meaning and not _has_capital_by_position(token):
        return Value("name", plain)
    return None


def _has_capital_by_position(token: re.Match[str]) -> bool:
    """Whether a word comes first in its sentence, cell or label, and has no other capital."""
    before = _before(token).rstrip(" *_\"'“‘([")
    return not token[0][1:2].isupper() and (not before or before[-1] in ":.—–-]|")


# Values to replace

MEASURES = ("number", "time", "date", "version", "day")
"""The kinds of value that seldom say what a claim is about."""
_VALUE = re.compile(
    rf"""(?<![\w./@-])(?:
      (?P<date>{PLAIN_DATE})
    | (?P<time>{PLAIN_TIME})
    | (?P<version>v\d+(?:\.\d+)*|\d+(?:\.\d+){{2,}})
    | (?P<number>[$£€]?{_DECIMAL})(?P<suffix>%|[a-z]{{1,3}})?
    )(?![\w/@-]|[.:]\d)
    | (?P<other>[\w~./-][\w./@:~-]*[\w/]|\w)""",
    re.IGNORECASE | re.VERBOSE,
)
_NEXT_WORD = re.compile(r" ([^\W\d]+)")
_OPENS = re.compile(r"(?:^|[.!?:]\s|\n)\W*$")
_NO_UNITS = STOP_WORDS | {"not", "instead", "anymore"}


@dataclass(frozen=True)
class ValueSpan:
    """A value as a text spells it, at its place in that text."""

    kind: str
    """Such as `number`, `time`, `date`, `version`, `path`, `code`, `name` or `day`."""
    key: str
    """The same for each spelling of the value."""
    text: str
    start: int
    end: int
    unit: str = ""
    """A number's currency or suffix, or else the stem of the word after it."""

    def is_like(self, other: "ValueSpan") -> bool:
        """Whether the one could stand in the other's place."""
        return self.kind == other.kind and (
            not self.unit or not other.unit or self.unit == other.unit
        )

    def equals(self, other: "ValueSpan") -> bool:
        """Whether they are the same value. Two numbers with different units are not."""
        return self.key == other.key and (self.is_like(other) or self.kind != other.kind)

    def is_in(self, text: str) -> bool:
        return any(map(self.equals, values_in(text)))

    def cut_from(self, text: str) -> str:
        return text[: self.start] + text[self.end :]


@lru_cache(maxsize=20_000)
def values_in(text: str) -> tuple[ValueSpan, ...]:
    """Return the values in order. Names in a row, such as "Alice Wong", are one."""
    found: list[ValueSpan] = []
    for match in _VALUE.finditer(text):
        if not (value := _word_span(match) if match["other"] else _measure_span(match)):
            continue
        last = found[-1] if found else value
        if last.kind == value.kind == "name" and text[last.end : value.start] == " ":
            both = text[found.pop().start : value.end]
            value = ValueSpan("name", both.casefold(), both, last.start, value.end)
        found.append(value)
    return tuple(found)


def _measure_span(match: re.Match[str]) -> ValueSpan:
    text = match[0].casefold()
    if number := match["number"]:
        digits = number.lstrip("$£€")
        unit = number.removesuffix(digits) or (match["suffix"] or "").casefold() or _unit(match)
        start = match.start() + len(number) - len(digits)
        key = re.sub(r",|\.0+$", "", digits)
        return ValueSpan("number", key, digits, start, start + len(digits), unit)
    if match["time"]:
        return ValueSpan("time", time_key(text), match[0], *match.span())
    if match["date"]:
        return ValueSpan("date", "".join(map(str, dates_in(text))) or text, match[0], *match.span())
    return ValueSpan("version", text.removeprefix("v"), match[0], *match.span())


def _word_span(match: re.Match[str]) -> ValueSpan | None:
    word, text = match[0], match.string
    plain = word.casefold()
    if plain in NUMBER_WORDS:
        return ValueSpan("number", NUMBER_WORDS[plain], word, *match.span(), _unit(match))
    if kind := _word_kind(plain):
        return ValueSpan(kind, plain.removesuffix("s"), word, *match.span())
    opens = _OPENS.search(_before(match))
    if not is_literal(word) and word[0].isupper() and plain not in STOP_WORDS and not opens:
        return ValueSpan("name", plain, word, *match.span())
    if is_literal(word) or text.count("`", 0, match.start()) % 2:
        kind = "path" if "/" in word else "address" if "@" in word else "code"
        return ValueSpan(kind, plain, word, *match.span())
    return None


def _unit(match: re.Match[str]) -> str:
    word = _NEXT_WORD.match(match.string, match.end())
    return stem(unit) if word and (unit := word[1].casefold()) not in _NO_UNITS else ""


@lru_cache(maxsize=20_000)
def topic(text: str) -> frozenset[str]:
    """Return what a text is about: its topic terms, without its numbers, times and dates."""
    for value in reversed(values_in(text)):
        if value.kind in MEASURES:
            text = f"{text[: value.start]} {text[value.end :]}"
    return frozenset(topic_terms(text))
