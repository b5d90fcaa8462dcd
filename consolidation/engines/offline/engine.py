"""The offline engine's answers to each question, and its account of its own limits."""

from collections.abc import Iterable, Sequence

from consolidation.engines.desk import Desk
from consolidation.engines.model.forecast import night
from consolidation.engines.offline.checking.check import check
from consolidation.engines.offline.learning import learn
from consolidation.engines.offline.merging import merge
from consolidation.engines.offline.replacements import answer
from consolidation.engines.protocol import (
    Answered,
    Checked,
    Due,
    Extracted,
    Joined,
    Lesson,
    Pair,
    Recurrence,
    Unread,
    Wording,
)

LIMITS = (
    "The offline engine reports only what git, a command or a plain English statement proves. "
    "It misses what takes understanding, so other notes may be stale."
)


class OfflineEngine:
    judge = ""

    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self._has_checked = False

    def learn(self, sessions: Sequence[Unread]) -> Iterable[Lesson]:
        return learn(self.desk, sessions)

    def answer(self, recurrences: Sequence[Recurrence]) -> Sequence[Answered] | None:
        return answer(self.desk, recurrences)

    def check(self, notes: Sequence[Due]) -> Iterable[Checked]:
        self._has_checked = True
        return check(self.desk, notes)

    def merge(self, pairs: Sequence[Pair]) -> Iterable[Joined]:
        return merge(self.desk, pairs)

    def extract(self, texts: Sequence[str]) -> Iterable[Extracted]:
        return ()

    def word(self, asked: Sequence[Wording]) -> Iterable[tuple[Wording, str]]:
        return ()

    def sum_up(self) -> None:
        if not self._has_checked:
            return
        self.desk.tally.notice(LIMITS)
        if cost := night(self.desk, self.desk.scope.with_options(engine="claude").options).cost:
            price = "less than a cent" if cost < 0.01 else f"about ${cost:.2f}"
            self.desk.tally.notice(
                f"`--engine claude` reads for meaning, and would cost {price} here."
            )
