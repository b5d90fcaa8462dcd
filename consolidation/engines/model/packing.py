"""Fit texts into a prompt's room, which is counted in bytes, and give them short ids."""

from collections.abc import Callable, Iterable, Set
from math import inf
from typing import TypeVar

from consolidation.prompts.questions import as_data
from consolidation.text.shortening import abridge

T = TypeVar("T")


def size(text: str) -> int:
    """Return the bytes that a text and its id take in a prompt. They track tokens in any script."""
    return len(as_data(text).encode()) + 18


def fit(text: str, room: int, wanted: Set[str] = frozenset()) -> str:
    """Abridge a text until it takes at most `room` bytes, keeping `wanted` terms where it can."""
    length, short = len(text), text
    while (taken := size(short)) > room and length > 1:
        length = min(length - 1, length * room // taken)
        short = abridge(text, max(length, 1), wanted)
    return short


def pack(
    items: Iterable[T], weigh: Callable[[T], int], room: int, most: float = inf
) -> list[list[T]]:
    """Cut items into runs of at most `most` that weigh at most `room`. A heavier one goes alone."""
    packs: list[list[T]] = []
    used = 0
    for item in items:
        weight = weigh(item)
        if not packs or used + weight > room or len(packs[-1]) >= most:
            packs.append([])
            used = 0
        packs[-1].append(item)
        used += weight
    return packs


def first_pack(items: Iterable[T], weigh: Callable[[T], int], room: int) -> list[T]:
    """Return the leading items that fit in `room`, and at least one if there is any."""
    return next(iter(pack(items, weigh, room)), [])


def with_ids(letter: str, items: Iterable[T]) -> dict[str, T]:
    """Give items the ids by which a prompt and its answer name them, such as `c1` and `c2`."""
    return {f"{letter}{number}": item for number, item in enumerate(items, 1)}


def read_id(given: str, letter: str) -> str:
    """Spell an id from an answer as the prompt did. Models drop the letter, or change its case."""
    given = given.strip().lower()
    return letter + given if given.isdigit() else given
