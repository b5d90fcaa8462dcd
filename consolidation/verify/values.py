"""Rule 1: every number, path, name and command that an engine writes is in its sources."""

import calendar
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from functools import cached_property

from consolidation.text.words import (
    STOP_WORDS,
    literals,
    phrase_pattern,
    stem,
    terms,
    tokens,
    words,
)
from consolidation.verify.times import Times, clocks, dates

MOST_RUNS = 3
"""A path may be put together from this many pieces of known paths."""
_NUMBER = re.compile(r"(\d+(?:,\d{3})*(?:\.\d+)?)([km](?![a-z]))?")
_QUANTITY = re.compile(r"\d[\d,]*(?:\.\d+)?[a-z]*")
_COMPOUND = re.compile(r"\d[\d,.]*[a-z]*(?:[-:/](?:\d[\d,.]*)?[a-z]*){1,2}")
_NUMBERED = re.compile(r"v\d+(?:\.\d+)*")
_SECONDS = re.compile(r"(\d+)(?:s|secs?)")
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_CARDINALS = {word: number for number, word in enumerate(f"{_UNITS} {_TEENS}".split())} | {
    word: 10 * number for number, word in enumerate(_TENS.split(), 2)
}
_NUMBER_WORDS = (
    _CARDINALS
    | {word: number for number, word in enumerate(_ORDINALS.split(), 1)}
    | {"once": 1, "twice": 2, "dozen": 12}
)
_SPELLED = re.compile(
    rf"\b(?:({'|'.join(_TENS.split())})[- ])?({'|'.join([*_CARDINALS, *_ORDINALS.split()])})\b"
)
_SCALES = {"k": 1000, "hundred": 100, "thousand": 1000, "grand": 1000, "million": 1_000_000}
_DAYS = [name.lower() for name in calendar.day_name]
_MONTHS = [name.lower() for name in calendar.month_name[1:]]
_OPENERS = terms(
    """use run keep ask always never do not no only prefer avoid user why how apply put add open
    send check make set write give start stop wait call book leave skip include follow treat note
    trap reason evidence since instead please plan pass try look tell show answer reply prefix"""
)
_AFTER_A_VERB = re.compile(r"\s+(?:(?:the|a|an|all|any|each|every|it|them|no|only)\b|`)")
_SENTENCE_START = re.compile(r"(?:\A|[.!?:]\**\s|\n)[\s*>_\"'(-]*\Z")


def invented(text: str, sources: Iterable[str], times: Sequence[datetime] = ()) -> list[str]:
    """The numbers, paths, names and commands in `text` that no source has.

    `times` say when the sources were spoken, so that "tomorrow" can vouch for a date.
    """
    source = _Source("\n".join(sources), times)
    exact = literals(text)
    code = {token[0].casefold() for span in text.split("`")[1::2] for token in tokens(span)}
    judged = [(match, source.has_date(match)) for match in dates(text)]
    judged += [(m, has) for m in clocks(text) if (has := source.times.has_clock(m)) is not None]
    missing = [match[0] for match, known in judged if not known]
    for match in tokens(text):
        plain = match[0].casefold()
        if any(time.start() <= match.start() and match.end() <= time.end() for time, _ in judged):
            continue
        if plain[0].isdigit():
            known = source.has_number(plain, loosely=plain not in code) or source.has_path(plain)
            known = known or source.has_release_of(plain)
        elif _NUMBERED.fullmatch(plain):
            known = source.has_phrase(plain) or source.has_phrase(plain[1:])
        elif plain in exact:
            known = source.has_parts(plain) or source.has_path(plain) or source.has_flag(plain)
        elif spelled := [_CARDINALS[word] for word in plain.split("-") if word in _CARDINALS]:
            known = sum(spelled) < 2 or sum(spelled) in source.numbers or source.has_phrase(plain)
        else:
            known = not _is_name(match) or all(map(source.has_word, words(plain)))
        if not known:
            missing.append(match[0])
    return missing


def values(text: str) -> list[str]:
    """The details of a text: each span of code, literal, and run of capitalised words."""
    pieces = text.split("`")
    found = pieces[1::2]
    prose = "`…`".join(pieces[::2])
    exact, name_end = literals(prose), None
    for match in tokens(prose):
        goes_on = name_end == match.start() - 1 and match[0][0].isupper()
        if match[0].casefold() in exact and not goes_on:
            found.append(match[0])
        elif _is_name(match) and not _SENTENCE_START.search(prose, 0, match.start()):
            found.append(f"{found.pop()} {match[0]}" if goes_on else match[0])
            name_end = match.end()
    return found


def _is_name(match: re.Match[str]) -> bool:
    """A capital letter marks a name, unless the word plainly opens a sentence."""
    token, plain = match[0], match[0].casefold()
    if token == "May" and not _SENTENCE_START.search(match.string, 0, match.start()):
        return True  # The one month that is also a stop word.
    if not token[0].isupper() or plain in STOP_WORDS or terms(plain) <= _OPENERS:
        return False
    if match.string.startswith(("'t", "’t"), match.end()):  # The first half of "Don't".
        return False
    opens = _SENTENCE_START.search(match.string[max(match.start() - 12, 0) : match.start()])
    verb = plain.endswith(("ed", "ing", "ly")) and len(plain) > 6
    return not (opens and (verb or _AFTER_A_VERB.match(match.string, match.end())))


class _Source:
    def __init__(self, text: str, times: Sequence[datetime]) -> None:
        self.text, self.days = text.casefold(), {time.date() for time in times}
        self.words = set(words(text))
        self.stems = {stem(word) for word in self.words}
        self.numbers = numbers(self.text)

    @cached_property
    def times(self) -> Times:
        return Times(_in_digits(self.text), self.days)

    def has_date(self, written: re.Match[str]) -> bool:
        return self.has_phrase(written[0]) or self.times.has_date(written)

    def has_phrase(self, phrase: str) -> bool:
        return bool(phrase_pattern(phrase.rstrip("/").removeprefix("./")).search(self.text))

    def has_path(self, path: str) -> bool:
        """A file in a folder that moved stands whole in no source, but its parts do."""
        segments = [segment for segment in path.split("/") if segment not in ("", ".", "..", "~")]
        if "://" in path or not 1 < len(segments) <= 12 or not any(map(str.isalpha, path)):
            return False
        paths = [f"/{match[0]}/" for match in tokens(self.text) if "/" in match[0]]
        known = " ".join(paths).replace(":", "/")
        runs = start = 0
        while start < len(segments):
            ends = range(len(segments), start, -1)
            end = next((e for e in ends if f"/{'/'.join(segments[start:e])}/" in known), 0)
            if not end and not (start == len(segments) - 1 and self._has_file(segments[-1])):
                return False
            runs, start = runs + 1, end or len(segments)
        return runs <= MOST_RUNS

    def has_parts(self, token: str) -> bool:
        """`main.version=2` is a setting and its value, and `main.api_key` a key of a section."""
        name, _, value = token.partition("=")
        section, _, key = name.rpartition(".")
        is_key = len(key) > 4 and f"{section}." in self.text and self.has_phrase(key)
        return (is_key or self.has_phrase(name)) and (not value or self.has_phrase(value))

    def has_flag(self, flag: str) -> bool:
        """Parsers of arguments make `--dry-run` from a field named `dry_run`."""
        field = re.escape(flag[2:].replace("-", "_"))
        return flag.startswith("--") and bool(re.search(rf"(?<![\w-]){field}\s*[:=]", self.text))

    def has_release_of(self, version: str) -> bool:
        """`19.1.0` is a release of version 19, and of 19.1."""
        releases = re.findall(r"(?<![\d.])\d+\.\d+\.\d+(?!\.?\d)", self.text)
        return any(release.startswith(f"{version}.") for release in releases)

    def _has_file(self, name: str) -> bool:
        return "." in name and self.has_phrase(name)

    def has_word(self, word: str) -> bool:
        """In any form. A day or a month may be shortened on either side."""
        if word in STOP_WORDS or stem(word) in self.stems or word == "per":
            return True
        short = word.removesuffix("s")
        names = [name for name in (*_DAYS, *_MONTHS) if len(short) > 2 and name.startswith(short)]
        return any(map(self._names, names))

    def has_number(self, token: str, *, loosely: bool) -> bool:
        """`12k` is `12,000`, and `21-day` is `21 days`."""
        if self.has_phrase(token):
            return True
        if (seconds := _SECONDS.fullmatch(token)) and 1000 * int(seconds[1]) in self.numbers:
            return True
        if _QUANTITY.fullmatch(token):
            return bool(numbers(token) & self.numbers) or token in {str(d.year) for d in self.days}
        parts = [part for part in re.split("[-:/]", token) if part[:1].isdigit() and part != "00"]
        known = all(_QUANTITY.fullmatch(part) and numbers(part) & self.numbers for part in parts)
        return loosely and known and bool(_COMPOUND.fullmatch(token))

    def _names(self, name: str) -> bool:
        return any(name[:length] in self.words for length in (3, 4, 5, len(name))) or (
            stem(name) in self.stems
        )


def _in_digits(text: str) -> str:
    """A lower-case text with "twenty-one" as "21", and "third" as "3th"."""

    def digits(found: re.Match[str]) -> str:
        number = _NUMBER_WORDS.get(found[1], 0) + _NUMBER_WORDS[found[2]]
        return f"{number}{'' if found[2] in _CARDINALS else 'th'}"

    return _SPELLED.sub(digits, text.replace("’", "'"))


def numbers(text: str) -> set[Decimal]:
    """Each number in a lower-case text, whether in digits or in words."""
    found = set()
    for digits, scale in _NUMBER.findall(re.sub(r"(?<=\d)_(?=\d{3})", "", text)):
        number = Decimal(digits.replace(",", ""))
        found.add(number * {"k": 1000, "m": 1_000_000}.get(scale, 1))
        if scale == "m":  # It may be minutes or metres.
            found.add(number)
    found.update(map(Decimal, re.findall(r"[$£€]0\.(\d\d)\b", text)))
    found.update(Decimal(n) / 100 for n in re.findall(r"\b(\d\d?)(?: cents?| pence|p)\b", text))
    previous = Decimal(0)
    for word in re.findall(r"\d+(?:\.\d+)?|[a-z]+", text):
        if word in _SCALES:
            found.add(previous := (previous or 1) * Decimal(_SCALES[word]))
        elif word in _NUMBER_WORDS:
            tens = previous if previous >= 20 and previous % 10 == 0 else 0
            found.update(
                (Decimal(_NUMBER_WORDS[word]), previous := Decimal(tens + _NUMBER_WORDS[word]))
            )
        else:
            previous = Decimal(word if word[0].isdigit() and len(word) < 10 else 0)
    return found
