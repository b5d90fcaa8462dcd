"""Find the values in a text, each with its kind, so that two texts can be compared."""

import re
from dataclasses import dataclass
from functools import lru_cache

from consolidation.memory.dates import MONTH, dates_in
from consolidation.text.vocabulary import KIND_OF, NUMBER_WORDS
from consolidation.text.words import FRAMING, NEGATIONS, STOP_WORDS, is_literal, stem, terms

MEASURES = ("number", "time", "date", "version", "day")
"""The kinds of value that seldom say what a claim is about."""
_HOUR = r"\d\d?(?::\d\d)? ?[ap]m|\d\d?:\d\d"
_VALUE = re.compile(
    rf"""(?<![\w./@-])(?:
      (?P<date>\d{{4}}-\d\d-\d\d|\d\d?(?:st|nd|rd|th)?[ ]{MONTH}(?:[ ]\d{{4}})?
              |{MONTH}[ ]\d\d?(?:st|nd|rd|th)?(?:,[ ]\d{{4}})?)
    | (?P<time>(?:{_HOUR.replace(" ", "[ ]")})(?:-(?:{_HOUR.replace(" ", "[ ]")}))?)
    | (?P<version>v\d+(?:\.\d+)*|\d+(?:\.\d+){{2,}})
    | (?P<number>[$£€]?\d+(?:,\d{{3}})*(?:\.\d+)?)(?P<suffix>%|[a-z]{{1,3}})?
    )(?![\w/@-]|[.:]\d)
    | (?P<other>[\w~./-][\w./@:~-]*[\w/]|\w)""",
    re.IGNORECASE | re.VERBOSE,
)
_CLOCK = re.compile(r"(\d+)(?::(\d+))? ?([ap]m)?")
_NEXT_WORD = re.compile(r" ([^\W\d]+)")
_OPENS = re.compile(r"(?:^|[.!?:]\s|\n)\W*$")


@dataclass(frozen=True)
class Value:
    kind: str
    """Such as `number`, `time`, `date`, `version`, `path`, `code`, `name` or `day`."""
    key: str
    """The same for each spelling of the value."""
    text: str
    start: int
    end: int
    unit: str = ""
    """A number's currency or suffix, or else the stem of the word after it."""

    def is_like(self, other: "Value") -> bool:
        """Whether the one could stand in the other's place."""
        return self.kind == other.kind and (
            not self.unit or not other.unit or self.unit == other.unit
        )

    def equals(self, other: "Value") -> bool:
        return self.key == other.key and (self.is_like(other) or self.kind != other.kind)


@lru_cache(maxsize=20_000)
def values_in(text: str) -> tuple[Value, ...]:
    found: list[Value] = []
    for match in _VALUE.finditer(text):
        if not (value := _word(match) if match["other"] else _measure(match)):
            continue
        last = found[-1] if found else value
        if last.kind == value.kind == "name" and text[last.end : value.start] == " ":
            both = text[found.pop().start : value.end]
            value = Value("name", both.casefold(), both, last.start, value.end)
        found.append(value)
    return tuple(found)


def _measure(match: re.Match[str]) -> Value:
    text = match[0].casefold()
    if number := match["number"]:
        digits = number.lstrip("$£€")
        unit = number.removesuffix(digits) or (match["suffix"] or "").casefold() or _unit(match)
        start = match.start() + len(number) - len(digits)
        key = re.sub(r",|\.0+$", "", digits)
        return Value("number", key, digits, start, start + len(digits), unit)
    if match["time"]:
        key = "-".join(
            f"{int(hour) % 12 + 12 * (half == 'pm') if half else int(hour)}:{minute or '00'}"
            for hour, minute, half in _CLOCK.findall(text)
        )
        return Value("time", key, match[0], *match.span())
    if match["date"]:
        return Value("date", "".join(map(str, dates_in(text))) or text, match[0], *match.span())
    return Value("version", text.removeprefix("v"), match[0], *match.span())


def _word(match: re.Match[str]) -> Value | None:
    word, text = match[0], match.string
    plain = word.casefold()
    if plain in NUMBER_WORDS:
        return Value("number", NUMBER_WORDS[plain], word, *match.span(), _unit(match))
    if kind := KIND_OF.get(plain) or KIND_OF.get(plain.removesuffix("s")):
        return Value(kind, plain.removesuffix("s"), word, *match.span())
    opens = _OPENS.search(text[max(match.start() - 12, 0) : match.start()])
    if not is_literal(word) and word[0].isupper() and plain not in STOP_WORDS and not opens:
        return Value("name", plain, word, *match.span())
    if is_literal(word) or text.count("`", 0, match.start()) % 2:
        kind = "path" if "/" in word else "address" if "@" in word else "code"
        return Value(kind, plain, word, *match.span())
    return None


def _unit(match: re.Match[str]) -> str:
    word = _NEXT_WORD.match(match.string, match.end())
    is_unit = word and word[1].casefold() not in {*STOP_WORDS, "not", "instead", "anymore"}
    return stem(word[1].casefold()) if word and is_unit else ""


@lru_cache(maxsize=20_000)
def topic(text: str) -> frozenset[str]:
    """What a text is about: its terms, without its numbers, times and dates."""
    for value in reversed(values_in(text)):
        if value.kind in MEASURES:
            text = f"{text[: value.start]} {text[value.end :]}"
    return frozenset(terms(text) - FRAMING - NEGATIONS)
