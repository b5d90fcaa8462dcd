"""A long list, a page at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Paged(Generic[Item]):
    items: Sequence[Item]
    total: int
    number: int
    """Counts from 1."""
    last: int


def paged(
    total: int, number: int, size: int, fetch: Callable[[int], Sequence[Item]]
) -> Paged[Item]:
    """`fetch` takes an offset. Past the end comes the last page, since decisions shorten lists."""
    last = max(-(-total // size), 1)
    number = min(max(number, 1), last)
    return Paged(fetch((number - 1) * size), total, number, last)


def page_of(items: Sequence[Item], number: int, size: int) -> Paged[Item]:
    return paged(len(items), number, size, lambda offset: items[offset : offset + size])
