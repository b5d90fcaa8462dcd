"""Placeholder until the model engine lands."""

from collections.abc import Iterable, Sequence

from consolidation.engines.desk import Desk
from consolidation.engines.protocol import Checked, Due, Joined, Lesson, Pair, Unread, Wording


class ModelEngine:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk

    def learn(self, sessions: Sequence[Unread]) -> Iterable[Lesson]:
        return ()

    def check(self, notes: Sequence[Due]) -> Iterable[Checked]:
        return ()

    def merge(self, pairs: Sequence[Pair]) -> Iterable[Joined]:
        return ()

    def word(self, asked: Sequence[Wording]) -> Iterable[tuple[Wording, str]]:
        return ()

    def sum_up(self) -> None:
        pass
