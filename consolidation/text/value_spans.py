"""Find the values in a text, each with its kind and place, so that one can replace another."""

import re
from dataclasses import dataclass
from functools import lru_cache

from consolidation.text.clock_times import hour_of_day
from consolidation.text.dates import MONTH, ORDINAL, dates_in
from consolidation.text.numbers import NUMBER_WORDS
from consolidation.text.tokens import is_literal, stem, topic_terms
from consolidation.text.values import word_kind
from consolidation.text.wordlists import STOP_WORDS

MEASURES = ("number", "time", "date", "version", "day")
"""The kinds of value that seldom say what a claim is about."""
_HOUR = r"\d\d?(?::\d\d)?[ ]?[ap]m|\d\d?:\d\d"
_VALUE = re.compile(
    rf"""(?<![\w./@-])(?:
      (?P<date>\d{{4}}-\d\d-\d\d|\d\d?{ORDINAL}?[ ]{MONTH}(?:[ ]\d{{4}})?
              |{MONTH}[ ]\d\d?{ORDINAL}?(?:,[ ]\d{{4}})?)
    | (?P<time>(?:{_HOUR})(?:-(?:{_HOUR}))?)
    | (?P<version>v\d+(?:\.\d+)*|\d+(?:\.\d+){{2,}})
    | (?P<number>[$£€]?\d+(?:,\d{{3}})*(?:\.\d+)?)(?P<suffix>%|[a-z]{{1,3}})?
    )(?![\w/@-]|[.:]\d)
    | (?P<other>[\w~./-][\w./@:~-]*[\w/]|\w)""",
    re.IGNORECASE | re.VERBOSE,
)
_CLOCK = re.compile(r"(\d+)(?::(\d+))? ?([ap]m)?")
_NEXT_WORD = re.compile(r" ([^\W\d]+)")
_OPENS = re.compile(r"(?:^|[.!?:]\s|\n)\W*$")
_OPENS_REACH = 12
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
        """Whether another text has this value."""
        return any(map(self.equals, values_in(text)))

    def cut_from(self, text: str) -> str:
        """Return its own text without it."""
        return text[: self.start] + text[self.end :]


@lru_cache(maxsize=20_000)
def values_in(text: str) -> tuple[ValueSpan, ...]:
    """Return the values in order. Names in a row, such as "Alice Wong", are one."""
    found: list[ValueSpan] = []
    for match in _VALUE.finditer(text):
        if not (value := _word(match) if match["other"] else _measure(match)):
            continue
        last = found[-1] if found else value
        if last.kind == value.kind == "name" and text[last.end : value.start] == " ":
            both = text[found.pop().start : value.end]
            value = ValueSpan("name", both.casefold(), both, last.start, value.end)
        found.append(value)
    return tuple(found)


def _measure(match: re.Match[str]) -> ValueSpan:
    text = match[0].casefold()
    if number := match["number"]:
        digits = number.lstrip("$£€")
        unit = number.removesuffix(digits) or (match["suffix"] or "").casefold() or _unit(match)
        start = match.start() + len(number) - len(digits)
        key = re.sub(r",|\.0+$", "", digits)
        return ValueSpan("number", key, digits, start, start + len(digits), unit)
    if match["time"]:
        key = "-".join(
            f"{hour_of_day(int(hour), half)}:{minute or '00'}"
            for hour, minute, half in _CLOCK.findall(text)
        )
        return ValueSpan("time", key, match[0], *match.span())
    if match["date"]:
        return ValueSpan("date", "".join(map(str, dates_in(text))) or text, match[0], *match.span())
    return ValueSpan("version", text.removeprefix("v"), match[0], *match.span())


def _word(match: re.Match[str]) -> ValueSpan | None:
    word, text = match[0], match.string
    plain = word.casefold()
    if plain in NUMBER_WORDS:
        return ValueSpan("number", NUMBER_WORDS[plain], word, *match.span(), _unit(match))
    if kind := word_kind(plain):
        return ValueSpan(kind, plain.removesuffix("s"), word, *match.span())
    opens = _OPENS.search(text[max(match.start() - _OPENS_REACH, 0) : match.start()])
    if not is_literal(word) and word[0].isupper() and plain not in STOP_WORDS and not opens:
        return ValueSpan("name", plain, word, *match.span())
    if is_literal(word) or text.count("`", 0, match.start()) % 2:
        kind = "path" if "/" in word else "address" if "@" in word else "code"
        return ValueSpan(kind, plain, word, *match.span())
    return None


def _unit(match: re.Match[str]) -> str:
    word = _NEXT_WORD.match(match.string, match.end())
    is_unit = word and word[1].casefold() not in _NO_UNITS
    return stem(word[1].casefold()) if word and is_unit else ""


@lru_cache(maxsize=20_000)
def topic(text: str) -> frozenset[str]:
    """Return what a text is about: its topic terms, without its numbers, times and dates."""
    for value in reversed(values_in(text)):
        if value.kind in MEASURES:
            text = f"{text[: value.start]} {text[value.end :]}"
    return frozenset(topic_terms(text))
