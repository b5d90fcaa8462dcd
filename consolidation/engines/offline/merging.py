"""Placeholder."""

from collections.abc import Iterable, Sequence

from consolidation.engines.desk import Desk
from consolidation.engines.protocol import Joined, Pair


def merge(desk: Desk, pairs: Sequence[Pair]) -> Iterable[Joined]:
    return ()
