"""The engine of `claude`, `openai` and `command`, which differ only in transport."""

from collections.abc import Iterable, Sequence

from consolidation.engines.desk import Desk
from consolidation.engines.model import (
    ahead,
    checking,
    extracting,
    forecast,
    learning,
    merging,
    wording,
)
from consolidation.engines.model.inquiry import Inquiry
from consolidation.engines.offline.checking.check import check as check_by_proof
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
from consolidation.engines.transports.calls import identity


class ModelEngine:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.inquiry = Inquiry(desk)
        self.judge = identity(desk.scope.options, "judge")

    def learn(self, sessions: Sequence[Unread]) -> Iterable[Lesson]:
        with self.inquiry.asker.keeping_back(forecast.kept_for_check(self.desk)):
            yield from learning.learn(self.inquiry, sessions)

    def answer(self, recurrences: Sequence[Recurrence]) -> Sequence[Answered] | None:
        with self.inquiry.asker.keeping_back(forecast.all_of_check(self.desk)):
            return ahead.answer(self.inquiry, recurrences)

    def check(self, notes: Sequence[Due]) -> Iterable[Checked]:
        has_checkout = bool(self.desk.inspector.checkout)
        affordable = forecast.affordable_claims(self.desk.scope.options, has_checkout)
        needs_proof = self.desk.memory.layout.needs_proof
        if prompts := [due for due in notes if needs_proof(due.note.path)]:
            yield from check_by_proof(self.desk, prompts)
        if rest := [due for due in notes if not needs_proof(due.note.path)]:
            yield from checking.check(self.inquiry, rest, affordable)

    def merge(self, pairs: Sequence[Pair]) -> Iterable[Joined]:
        return merging.merge(self.inquiry, pairs)

    def extract(self, texts: Sequence[str]) -> Iterable[Extracted]:
        with self.inquiry.asker.optional():
            yield from extracting.extract(self.inquiry, texts)

    def word(self, asked: Sequence[Wording]) -> Iterable[tuple[Wording, str]]:
        return wording.word(self.inquiry, asked)

    def sum_up(self) -> None:
        if self.desk.focus.dry_run:
            self.desk.tally.estimate = forecast.night(self.desk, self.desk.scope.options)
