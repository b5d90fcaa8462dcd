"""The engine of `claude`, `openai` and `command`, which differ only in transport."""

from collections.abc import Iterable, Sequence

from consolidation.engines.model import (
    ahead,
    checking,
    extracting,
    forecast,
    learning,
    merging,
    wording,
)
from consolidation.engines.model.requests import RequestRunner
from consolidation.engines.offline.checking.check import check as check_by_proof
from consolidation.engines.protocol import (
    Answered,
    Checked,
    Extracted,
    LearnResult,
    MergeDecision,
    NoteToCheck,
    Pair,
    Recurrence,
    Unread,
    Wording,
)
from consolidation.llm.calls import identity
from consolidation.night_context import NightContext


class ModelEngine:
    def __init__(self, context: NightContext) -> None:
        self.context = context
        self.runner = RequestRunner(context)
        self.judge = identity(context.scope.options, "judge")

    def learn(self, sessions: Sequence[Unread]) -> Iterable[LearnResult]:
        with self.runner.client.keeping_back(forecast.kept_for_check(self.context)):
            yield from learning.learn(self.runner, sessions)

    def answer(self, recurrences: Sequence[Recurrence]) -> Sequence[Answered] | None:
        with self.runner.client.keeping_back(forecast.all_of_check(self.context)):
            return ahead.answer(self.runner, recurrences)

    def check(self, notes: Sequence[NoteToCheck]) -> Iterable[Checked]:
        has_checkout = bool(self.context.inspector.checkout)
        affordable = forecast.affordable_claims(self.context.scope.options, has_checkout)
        needs_proof = self.context.memory.layout.needs_proof
        if prompts := [due for due in notes if needs_proof(due.note.path)]:
            yield from check_by_proof(self.context, prompts)
        if rest := [due for due in notes if not needs_proof(due.note.path)]:
            yield from checking.check(self.runner, rest, affordable)

    def merge(self, pairs: Sequence[Pair]) -> Iterable[MergeDecision]:
        return merging.merge(self.runner, pairs)

    def extract(self, texts: Sequence[str]) -> Iterable[Extracted]:
        with self.runner.client.optional():
            yield from extracting.extract(self.runner, texts)

    def generate_text(self, asked: Sequence[Wording]) -> Iterable[tuple[Wording, str]]:
        return wording.generate_text(self.runner, asked)

    def report(self) -> None:
        if self.context.focus.dry_run:
            self.context.tally.estimate = forecast.night(self.context, self.context.scope.options)
