"""Placeholder until the offline engine lands."""

from collections.abc import Iterable, Sequence

from consolidation.engines.desk import Desk
from consolidation.engines.offline.learning import learn
from consolidation.engines.offline.merging import merge
from consolidation.engines.protocol import Checked, Due, Joined, Lesson, Pair, Unread, Wording


class OfflineEngine:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk

    def learn(self, sessions: Sequence[Unread]) -> Iterable[Lesson]:
        return learn(self.desk, sessions)

    def check(self, notes: Sequence[Due]) -> Iterable[Checked]:
        return ()

    def merge(self, pairs: Sequence[Pair]) -> Iterable[Joined]:
        return merge(self.desk, pairs)

    def word(self, asked: Sequence[Wording]) -> Iterable[tuple[Wording, str]]:
        return ()

    def sum_up(self) -> None:
        pass
