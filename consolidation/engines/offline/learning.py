"""Placeholder."""

from collections.abc import Iterable, Sequence

from consolidation.engines.desk import Desk
from consolidation.engines.protocol import Lesson, Unread


def learn(desk: Desk, sessions: Sequence[Unread]) -> Iterable[Lesson]:
    return ()
