"""The engine of `claude`, `openai` and `command`, which differ only in transport."""

from collections.abc import Iterable, Sequence

from consolidation.engines.desk import Desk
from consolidation.engines.model import checking, learning, merging, wording
from consolidation.engines.model.inquiry import Inquiry
from consolidation.engines.protocol import Checked, Due, Joined, Lesson, Pair, Unread, Wording


class ModelEngine:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.inquiry = Inquiry(desk)

    def learn(self, sessions: Sequence[Unread]) -> Iterable[Lesson]:
        return learning.learn(self.inquiry, sessions)

    def check(self, notes: Sequence[Due]) -> Iterable[Checked]:
        return checking.check(self.inquiry, notes)

    def merge(self, pairs: Sequence[Pair]) -> Iterable[Joined]:
        return merging.merge(self.inquiry, pairs)

    def word(self, asked: Sequence[Wording]) -> Iterable[tuple[Wording, str]]:
        return wording.word(self.inquiry, asked)

    def sum_up(self) -> None:
        if self.desk.focus.dry_run:
            self.desk.tally.estimate = self.inquiry.asker.estimate
            if self.inquiry.asker.estimate.calls:
                self.desk.tally.notice(
                    "Later requests depend on earlier answers, so a real night differs somewhat."
                )
