"""The rules of English that are needed to exchange one word for another in a short summary."""

import re
from collections.abc import Iterator

_STATEMENT_END = re.compile(r"(;\s+|[.!?]\s+|[；。])")
_REGULAR_PLURAL = re.compile(r"[A-Za-z]+(?:[^\Wesuiy\d]|[aeou]y)s")


def statements(text: str) -> Iterator[tuple[str, str]]:
    """Split at semicolons and sentence ends, and yield each part with the mark that ends it."""
    pieces = _STATEMENT_END.split(text)
    return zip(pieces[::2], [*pieces[1::2], ""], strict=True)


def inflections(gone: str, come: str) -> Iterator[tuple[str, str]]:
    """Yield the exchange, and its singular or plural if both words are regular nouns."""
    yield gone, come
    for old, new in ((gone, come), (f"{gone}s", f"{come}s")):
        if _REGULAR_PLURAL.fullmatch(old) and _REGULAR_PLURAL.fullmatch(new):
            yield (old[:-1], new[:-1]) if old == gone else (old, new)


def capitalised_words(sentence: str) -> list[str]:
    """Return the words that start with a capital, except the first of the sentence."""
    return re.findall(r"(?<=\s)[A-Z]\w*", sentence)


def unit_after(found: re.Match[str]) -> str:
    """Return the word that follows a number, as in `30 days` or `30-day`, if there is one."""
    unit = re.match(r"[ -]?[^\W\d]+", found.string[found.end() :])
    return unit[0] if unit and found[0][-1].isdigit() else ""
