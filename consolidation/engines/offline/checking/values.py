"""Typed values in a text: what a claim can get wrong, and what can take its place."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum

from consolidation.engines.offline.checking.stems import LIGHT, STOP, all_stems, topical


class Kind(StrEnum):
    PATH = "path"
    ADDRESS = "address"
    DATE = "date"
    TIME = "time"
    VERSION = "version"
    CODE = "code"
    """An identifier, such as a ticket, a region or a flag."""
    NUMBER = "number"
    CHOICE = "choice"
    """One of a closed set, such as the weekdays."""
    NAME = "name"


@dataclass(frozen=True, slots=True)
class Value:
    kind: Kind
    text: str
    start: int
    end: int
    key: str
    """The same however the value is spelled."""
    unit: str = ""
    """The noun after a number or a name, the set of a choice, or the pattern of a code."""
    label: str = ""
    """The stem of the word that introduces it: `port` in "port 5432"."""

    def equals(self, other: "Value") -> bool:
        if Kind.VERSION in (self.kind, other.kind):
            short, long = sorted((f"{self.key}.", f"{other.key}."), key=len)
            return long.startswith(short)
        if self.kind is other.kind is Kind.DATE and "/" in (self.key[0], other.key[0]):
            return self.key.partition("/")[2] == other.key.partition("/")[2]
        if self.kind is other.kind is Kind.NAME:
            ours, theirs = set(self.key.split()), set(other.key.split())
            return ours <= theirs or theirs <= ours
        if self.kind is other.kind is Kind.NUMBER and {self.unit, other.unit} <= _SECONDS.keys():
            return self._seconds == other._seconds
        return self.key == other.key

    @property
    def _seconds(self) -> list[Decimal]:
        return [Decimal(end) * _SECONDS[self.unit] for end in self.key.split("-")]

    @property
    def is_duration(self) -> bool:
        return self.unit in _SECONDS


_SECONDS = {"second": 1, "minut": 60, "hour": 3600, "day": 86400, "week": 604800}
_SECONDS |= {"month": 2_628_000, "year": 31_536_000}
_UNITS = {"s": "second", "sec": "second", "min": "minut", "h": "hour", "hr": "hour", "hrs": "hour"}
_UNITS |= {"d": "day", "wk": "week", "yr": "year", "percent": "%", "pct": "%", "x": "time"}
_UNITS |= {"dollar": "$", "usd": "$", "buck": "$", "euro": "€", "eur": "€", "quid": "£", "gbp": "£"}
_COUNTS = "one two three four five six seven eight nine ten eleven twelve"
_COUNT = {word: number for number, word in enumerate(_COUNTS.split(), 1)}
_COUNT |= {"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60}
_TIMES = {"once": 1, "twice": 2}
_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_MONTHS = re.findall(r"[:|]([a-z]{3})", re.sub(r"(?<=\w)\(.*?\)", "", _MONTH))
_CHOICES = {
    "weekday": "(?:mon|tues|wednes|thurs|fri|satur|sun)days?|mon|tues?|weds?|thu(?:rs?)?|fri",
    "month": "january|february|march|april|june|july|august|september|october|november|december",
    "compass": "(?:north|south)(?:-?(?:east|west))?|east|west",
    "side": "(?:left|right)(?=[- ](?:side|hand|of|door|wall|bank|wing))",
    "colour": "red|green|blue|yellow|orange|purple|pink|black|white|brown|gr[ae]y|teal",
    "frequency": "hourly|daily|nightly|weekly|fortnightly|monthly|quarterly|yearly|annually",
    "rank": "(?:first|second|third|fourth|fifth)(?= (?:floor|[a-z]+day))",
}
_AMOUNT = r"\d+(?:,\d{3})*(?:\.\d+)?"
_VALUE = re.compile(
    rf"""(?<![\w/@.$€£#-])(?<!\d[:+])(?:
     (?P<address>[a-z]+://[^\s"'`)\]]*[^\s"'`)\].,;:!?]|[\w.+-]+@[\w-]+(?:\.[\w-]+)+
        |(?:[\w-]+\.)+(?:com|org|net|io|dev|internal|local)(?![\w.]*\w)|\d+(?:\.\d+){{3}}
        |\#[a-z][\w-]+|\+?\d{{3}}[- ]\d{{3,4}}(?:[- ]\d{{4}})?(?<=\d{{4}}))
    |(?P<date>\d{{4}}-\d\d-\d\d|\d\d?(?:st|nd|rd|th)?\ (?:of\ )?{_MONTH}\b(?:,?\ \d{{4}})?
        |{_MONTH}\ \d\d?(?:st|nd|rd|th)?\b(?!:)(?:,?\ \d{{4}})?|\d\d?(?:st|nd|rd|th)\b)
    |(?P<time>\d\d?(?:[:.]\d\d)?\ ?[ap]m\b|\d\d?:\d\d(?:[-–]\d\d?:\d\d)?(?![\d:])
        |noon\b|midnight\b)
    |(?P<version>v?\d+(?:\.\d+){{2}}(?!\d)|v\d+(?:\.\d+)?\b)
    |(?P<number>(?!0x)[$€£]?{_AMOUNT}(?:[-–]{_AMOUNT}|e-?\d+)?(?:k\b|(?-i:M)\b)?(?!\d|[-_/.][\d_]|[a-z]+\d)
        |(?:{"|".join(_COUNT)})(?=[ -][a-z])|(?:once|twice)(?=\ (?:a|an|per|every)\ ))
    |(?P<path>(?:~|\.\.?)?/?[\w.@<>*-]+(?:[/\\](?:\n\ *(?=[\w./-]+`))?[\w.@<>*-]*[\w>*])+/?
        |[\w.-]+/(?!\w)
        |[\w-]{{2,}}(?:\.[\w-]+)*\.[a-z][a-z0-9]{{1,5}}\b(?!\.\w)|\.[a-z][\w.-]*\w)
    |(?P<choice>(?:{"|".join(_CHOICES.values())})(?![\w-]*\w*\d)\b)
    |(?P<code>0x[\da-f]+\b|\w\w+(?:\.\w\w+)+|(?=[\w-]*[\d_])[a-z][\w-]*\w|(?<=`)[\w:@-]+(?=`))
    |(?P<name>(?-i:[A-Z][^\W\d_]+(?:-[A-Z][a-z]+)?)
        (?:\ (?!(?:{_CHOICES["weekday"]}|{_MONTH})\b)(?-i:[A-Z][a-z][^\W\d_]*))*(?![\w]|-\d))
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_UNIT = re.compile(r"\)?[ -]?(%|[A-Za-z]+)")
_OPENING = re.compile(r"(?:^|[.!?]\s)[\W\d]*$")


def values(text: str) -> list[Value]:
    return [value for match in _VALUE.finditer(text) for value in _typed(text, match)]


def _typed(text: str, match: re.Match[str]) -> Iterator[Value]:
    kind, said, start = Kind(match.lastgroup or ""), match[0], match.start()
    key, unit = said.casefold(), ""
    if kind is Kind.NUMBER:
        key, unit = _amount(key), _unit(text, match)
        if said.lower() == "one" and unit not in _SECONDS:
            return
    elif kind is Kind.NAME:
        first, _, rest = said.partition(" ")
        if _OPENING.search(text, max(start - 12, 0), start) and not (rest and topical(first)):
            said, start = rest, match.end() - len(rest)
        if not topical(said):
            return
        key, unit = said.casefold(), _unit(text, match)
    elif kind is Kind.CHOICE:
        rest = text[start:].lower()
        unit = next((n for n, set_ in _CHOICES.items() if re.match(rf"(?:{set_})\b", rest)), "")
        key = key[:3] if unit in ("weekday", "month") else key.replace("-", "")
    elif kind is Kind.CODE:
        unit = re.sub(r"(?<=^0x)\w+|\d+", "9", key) if re.search(r"\d", key) else ""
    elif kind is Kind.PATH and re.fullmatch(r"\w+/\w+", said) and text[start - 1 : start] != "`":
        unit = "unsure"  # "and/or", "km/h"
    elif spell := _SPELLINGS.get(kind):
        key = spell(key)
    before = [stem for stem in all_stems(text[max(start - 30, 0) : start])[-3:] if stem not in STOP]
    label = before[-1] if before and before[-1] not in LIGHT else ""
    yield Value(kind, said, start, match.end(), key, unit, label)


def _amount(said: str) -> str:
    if count := _COUNT.get(said) or _TIMES.get(said):
        return str(count)
    if re.fullmatch(r"[\d.]+e-?\d\d?", said):
        return f"{Decimal(said):f}"
    scale = {"k": 1000, "m": 1_000_000}.get(said[-1], 1)
    ends = re.findall(_AMOUNT, said)
    return "-".join(
        re.sub(r"\.0+$", "", f"{Decimal(end.replace(',', '')) * scale:f}") for end in ends
    )


def _unit(text: str, number: re.Match[str]) -> str:
    if number[0][0] in "$€£":
        return number[0][0]
    if number[0].lower() in _TIMES:
        return "time"
    if not (word := _UNIT.match(text, number.end())):
        return ""
    stem = next(iter(all_stems(word[1])), word[1])
    stem = _UNITS.get(stem, stem)
    return (
        stem if stem in (*_SECONDS, "time", "t", "m") or not (stem in STOP or stem in LIGHT) else ""
    )


def _date(said: str) -> str:
    if iso := re.fullmatch(r"\d{4}-(\d\d)-(\d\d)", said):
        return f"{int(iso[1])}/{int(iso[2])}"
    month = next((number for number, name in enumerate(_MONTHS, 1) if name in said), "")
    return f"{month}/{int(re.findall(r'[0-9]+', said)[0])}"


def _time(said: str) -> str:
    """On a twelve-hour dial, since people leave out "pm"."""
    if len(ends := re.split("[-–]", said)) > 1:
        return "-".join(map(_time, ends))
    hour, minute, *_ = [*map(int, re.findall(r"\d+", said)), 0, 0]
    return f"{hour % 12}:{minute:02}"


_SPELLINGS: dict[Kind, Callable[[str], str]] = {
    Kind.DATE: _date,
    Kind.TIME: _time,
    Kind.VERSION: lambda said: said.removeprefix("v"),
    Kind.PATH: lambda said: re.sub(r"\\|/\s+", "/", said).removeprefix("./").rstrip("/"),
    Kind.ADDRESS: lambda said: said.rpartition("://")[2].rstrip("/"),
}


def mentions(value: Value, text: str, found: list[Value]) -> list[Value]:
    """Where a text, whose values are `found`, has this one. People type names in lower case."""
    same = [other for other in found if value.equals(other) and not _clash(value, other)]
    if same or value.kind not in (Kind.NAME, Kind.CODE):
        return same
    first, *rest = value.text.split()
    first = first if len(rest) == 1 and topical(first) else value.text  # "paul" is Paul Okafor.
    spelled = f"{re.escape(value.text)}|{re.escape(first)}(?! (?-i:[A-Z]))"
    typed = re.finditer(rf"(?<![\w/-])(?:{spelled})(?![\w/-])", text, re.IGNORECASE)
    return [replace(value, start=match.start(), end=match.end()) for match in typed]


def _clash(one: Value, other: Value) -> bool:
    """12 routes are not 12 euros."""
    return (
        one.kind is other.kind is Kind.NUMBER
        and not fit(one, other)
        and bool(one.unit and other.unit)
    )


def fit(old: Value, new: Value) -> int:
    """Whether one could stand for the other: 0 no, 1 by type only, 2 by unit or label too."""
    labelled = bool(old.label) and old.label == new.label
    if {old.kind, new.kind} == {Kind.VERSION, Kind.NUMBER}:
        dotted = "." in old.key and "." in new.key
        return (
            2 if labelled or (dotted and old.key.split(".")[0] == new.key.split(".")[0]) else dotted
        )
    if old.kind is not new.kind:
        return 0
    if old.kind is Kind.NUMBER:
        return _number_fit(old, new, labelled)
    if old.kind in (Kind.CHOICE, Kind.CODE):
        if old.unit and old.unit == new.unit:
            return 2
        return 0 if old.kind is Kind.CHOICE else 1 + labelled
    if old.kind is Kind.DATE and (old.key[0] == "/") != (new.key[0] == "/"):
        return 1
    if old.kind is Kind.TIME and ("-" in old.key) != ("-" in new.key):
        return 1
    if old.kind is Kind.ADDRESS:
        return 1 + (_form(old.text) == _form(new.text))
    if old.kind is Kind.PATH:
        ours, theirs = (value.key.rpartition("/")[2] for value in (old, new))
        return 0 if new.unit or ("." in ours) != ("." in theirs) else 1 + (ours == theirs)
    return 1 + (labelled or old.kind in (Kind.DATE, Kind.TIME) or old.unit == new.unit != "")


def _number_fit(old: Value, new: Value, labelled: bool) -> int:
    if old.unit and new.unit:
        if old.unit == new.unit or (len(new.unit) == 1 and old.unit.startswith(new.unit)):
            return 2
        if old.is_duration and new.is_duration:
            return 1
        if {old.unit, new.unit} & {*_SECONDS, *"%$€£"}:
            return 0
    if labelled or (len(old.key) == len(new.key) > 4 and old.key.isdigit() and new.key.isdigit()):
        return 2
    if old.unit and new.unit:
        return int(len(old.key) == len(new.key) > 3)
    if {old.unit, new.unit} & {*"$€£"} and not {old.unit, new.unit} - {"", *"$€£"}:
        near = abs(len(old.key.partition(".")[0]) - len(new.key.partition(".")[0])) <= 1
        return near + (near and all(re.search(r"\.\d\d$", value.text) for value in (old, new)))
    return int(abs(len(old.key) - len(new.key)) <= (len(old.key) < 4))


def _form(address: str) -> tuple[bool, ...]:
    return "@" in address, address[0] == "#", address[-1].isdigit() and "/" not in address
