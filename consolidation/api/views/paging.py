"""Cut a long list into pages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Paged(Generic[Item]):
    """One page of a list with `total` items. Pages are numbered from 1 to `last`."""

    items: Sequence[Item]
    total: int
    number: int
    last: int


def fetch_page(
    total: int, number: int, size: int, fetch: Callable[[int], Sequence[Item]]
) -> Paged[Item]:
    """Fetch a page by its offset. Past the end comes the last page, as decisions shorten lists."""
    last = max(-(-total // size), 1)
    number = min(max(number, 1), last)
    return Paged(fetch((number - 1) * size), total, number, last)


def page_of(items: Sequence[Item], number: int, size: int) -> Paged[Item]:
    return fetch_page(len(items), number, size, lambda offset: items[offset : offset + size])
