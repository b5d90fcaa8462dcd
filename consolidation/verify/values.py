"""Rule 1: every number, date, path, name and command that an engine writes is in its sources."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from consolidation.text.dates import clock_times, written_dates
from consolidation.text.implied_dates import TimeMentions
from consolidation.text.phrases import phrase_pattern
from consolidation.text.tokens import literals, stem, tokens, words
from consolidation.text.values import is_name, numbers
from consolidation.text.wordlists import CARDINALS, MONTHS, STOP_WORDS, WEEKDAYS

MOST_PIECES = 3
"""A path may be put together from this many pieces of known paths."""
_QUANTITY = re.compile(r"\d[\d,]*(?:\.\d+)?[a-z]*")
_COMPOUND = re.compile(r"\d[\d,.]*[a-z]*(?:[-:/](?:\d[\d,.]*)?[a-z]*){1,2}")
_VERSION = re.compile(r"v\d+(?:\.\d+)*")
_RELEASE = re.compile(r"(?<![\d.])\d+\.\d+\.\d+(?!\.?\d)")
_SECONDS = re.compile(r"(\d+)(?:s|secs?)")


def invented(text: str, sources: Iterable[str], times: Sequence[datetime] = ()) -> list[str]:
    """Return the values in `text` that no source has in any spelling.

    `times` say when the sources were spoken, so that "tomorrow" can vouch for a date.
    """
    source = _Source("\n".join(sources), times)
    whole = [(d, source.has_phrase(d[0]) or source.times.has_date(d)) for d in written_dates(text)]
    whole += [(c, has) for c in clock_times(text) if (has := source.times.has_time(c)) is not None]
    missing = [match[0] for match, is_known in whole if not is_known]
    exact = literals(text)
    code = {token[0].casefold() for span in text.split("`")[1::2] for token in tokens(span)}
    for token in tokens(text):
        plain = token[0].casefold()
        if any(time.start() <= token.start() and token.end() <= time.end() for time, _ in whole):
            continue
        if plain[0].isdigit():
            is_known = source.has_number(plain, in_code=plain in code) or source.has_path(plain)
        elif _VERSION.fullmatch(plain):
            is_known = source.has_phrase(plain) or source.has_phrase(plain[1:])
        elif plain in exact:
            is_known = source.has_setting(plain) or source.has_path(plain) or source.has_flag(plain)
        elif parts := [CARDINALS[word] for word in plain.split("-") if word in CARDINALS]:
            is_known = sum(parts) < 2 or sum(parts) in source.numbers or source.has_phrase(plain)
        else:
            is_known = not is_name(token) or all(map(source.has_word, words(plain)))
        if not is_known:
            missing.append(token[0])
    return missing


class _Source:
    """The text of all the sources. Each method takes a token in lower case."""

    def __init__(self, text: str, times: Sequence[datetime]) -> None:
        self.text = text.casefold()
        self.words = set(words(text))
        self.stems = {stem(word) for word in self.words}
        self.numbers = numbers(self.text)
        self.years = {str(time.year) for time in times}
        self.times = TimeMentions(self.text, {time.date() for time in times})

    def has_phrase(self, phrase: str) -> bool:
        return bool(phrase_pattern(phrase.rstrip("/").removeprefix("./")).search(self.text))

    def has_word(self, word: str) -> bool:
        """Whether it has the word in any form. A day or a month may be shortened on either side."""
        if word in STOP_WORDS or stem(word) in self.stems or word == "per":
            return True
        short = word.removesuffix("s")
        return len(short) > 2 and any(
            stem(name) in self.stems or self.words & {name[:3], name[:4], name[:5]}
            for name in (*WEEKDAYS, *MONTHS)
            if name.startswith(short)
        )

    def has_number(self, token: str, *, in_code: bool) -> bool:
        """Whether it has the number: `12k` is `12,000`, and `19.1.0` vouches for version 19."""
        if self.has_phrase(token):
            return True
        if any(release.startswith(f"{token}.") for release in _RELEASE.findall(self.text)):
            return True
        if (seconds := _SECONDS.fullmatch(token)) and 1000 * int(seconds[1]) in self.numbers:
            return True  # Settings often hold milliseconds.
        if _QUANTITY.fullmatch(token):
            return bool(numbers(token) & self.numbers) or token in self.years
        if in_code or not _COMPOUND.fullmatch(token):
            return False
        # In prose, `21-day` and `25:50` need only their parts.
        parts = [part for part in re.split("[-:/]", token) if part[:1].isdigit() and part != "00"]
        return all(_QUANTITY.fullmatch(part) and numbers(part) & self.numbers for part in parts)

    def has_path(self, path: str) -> bool:
        """Whether it has the pieces of a path. A file in a folder that moved is nowhere whole."""
        names = [name for name in path.split("/") if name not in ("", ".", "..", "~")]
        if "://" in path or not 1 < len(names) <= 12 or not any(map(str.isalpha, path)):
            return False
        paths = [f"/{token[0]}/" for token in tokens(self.text) if "/" in token[0]]
        known = " ".join(paths).replace(":", "/")
        for _ in range(MOST_PIECES):
            lengths = range(len(names), 0, -1)
            longest = next((n for n in lengths if f"/{'/'.join(names[:n])}/" in known), 0)
            if not longest:
                return len(names) == 1 and "." in names[0] and self.has_phrase(names[0])
            if not (names := names[longest:]):
                return True
        return False

    def has_setting(self, token: str) -> bool:
        """Whether it has the token, or the parts of one like `main.version=2` or `main.api_key`."""
        name, _, value = token.partition("=")
        section, _, key = name.rpartition(".")
        is_key = len(key) > 4 and f"{section}." in self.text and self.has_phrase(key)
        return (is_key or self.has_phrase(name)) and (not value or self.has_phrase(value))

    def has_flag(self, flag: str) -> bool:
        """Whether it has a field such as `dry_run`, from which a parser makes `--dry-run`."""
        field = re.escape(flag[2:].replace("-", "_"))
        return flag.startswith("--") and bool(re.search(rf"(?<![\w-]){field}\s*[:=]", self.text))
