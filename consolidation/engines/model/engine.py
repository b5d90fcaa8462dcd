"""The engine of `claude`, `openai` and `command`, which differ only in their transport."""

from collections.abc import Iterable, Sequence

from consolidation.engines.model import ahead, check, facts, learn, merge, titles
from consolidation.engines.model.forecast import Forecast, night
from consolidation.engines.model.runner import RequestRunner
from consolidation.engines.offline.checking.check import check as check_by_proof
from consolidation.engines.protocol import (
    ExtractedFacts,
    JudgedClaims,
    LearnResult,
    MergeDecision,
    NotePair,
    NoteToCheck,
    Recurrence,
    RecurrenceAnswer,
    TextRequest,
    UnreadSession,
)
from consolidation.night_context import NightContext


class ModelEngine:
    """An `Engine` that asks a model. When money is short, checking the notes comes first."""

    has_model = True

    def __init__(self, context: NightContext) -> None:
        self._context, self._runner = context, RequestRunner(context)
        self._budget = self._runner.client.budget
        self._forecast = Forecast(context, context.scope.options)
        self.judge = self._runner.client.provider.judge

    def learn(self, sessions: Sequence[UnreadSession]) -> Iterable[LearnResult]:
        with self._budget.keeping_back(self._forecast.left_by_learn()):
            yield from learn.learn(self._runner, sessions)

    def answer(self, recurrences: Sequence[Recurrence]) -> Sequence[RecurrenceAnswer] | None:
        with self._budget.keeping_back(self._forecast.left_by_answers()):
            return ahead.answer(self._runner, recurrences)

    def check(self, notes: Sequence[NoteToCheck]) -> Iterable[JudgedClaims]:
        needs_proof = self._context.memory.layout.needs_proof
        if provable := [due for due in notes if needs_proof(due.note.path)]:
            yield from check_by_proof(self._context, provable)
        if rest := [due for due in notes if not needs_proof(due.note.path)]:
            yield from check.check(self._runner, rest, self._forecast.affordable_claims())

    def merge(self, pairs: Sequence[NotePair]) -> Iterable[MergeDecision]:
        return merge.merge(self._runner, pairs)

    def extract(self, texts: Sequence[str]) -> Iterable[ExtractedFacts]:
        return facts.extract(self._runner, texts)

    def generate_text(self, asked: Sequence[TextRequest]) -> Iterable[tuple[TextRequest, str]]:
        return titles.generate_text(self._runner, asked)

    def report(self) -> None:
        if self._context.focus.dry_run:
            self._context.tally.estimate = night(self._context, self._context.scope.options)
