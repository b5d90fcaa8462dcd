"""Answer each question of the engine protocol without a model."""

from collections.abc import Iterable, Sequence

from consolidation.engines.model.forecast import night
from consolidation.engines.offline.checking.check import judge_claims
from consolidation.engines.offline.learning import learn
from consolidation.engines.offline.merging import merge
from consolidation.engines.offline.replacements import answer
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

LIMITS = (
    "The offline engine reports only what git, a command or a plain English statement proves. "
    "It misses what takes understanding, so other notes may be stale."
)


class OfflineEngine:
    """The default engine. It extracts no facts and generates no text."""

    judge = ""
    has_model = False

    def __init__(self, context: NightContext) -> None:
        self.context = context
        self._has_checked = False

    def learn(self, sessions: Sequence[UnreadSession]) -> Iterable[LearnResult]:
        return learn(self.context, sessions)

    def answer(self, recurrences: Sequence[Recurrence]) -> Sequence[RecurrenceAnswer] | None:
        return answer(self.context, recurrences)

    def check(self, notes: Sequence[NoteToCheck]) -> Iterable[JudgedClaims]:
        self._has_checked = True
        return judge_claims(self.context, notes)

    def merge(self, pairs: Sequence[NotePair]) -> Iterable[MergeDecision]:
        return merge(self.context, pairs)

    def extract(self, texts: Sequence[str]) -> Iterable[ExtractedFacts]:
        return ()

    def generate_text(self, asked: Sequence[TextRequest]) -> Iterable[tuple[TextRequest, str]]:
        return ()

    def report(self) -> None:
        """After a check, say what this engine misses and what a model would cost."""
        if not self._has_checked:
            return
        self.context.tally.notice(LIMITS)
        with_claude = self.context.scope.with_options(engine="claude").options
        if cost := night(self.context, with_claude).cost:
            price = "less than a cent" if cost < 0.01 else f"about ${cost:.2f}"
            self.context.tally.notice(
                f"`--engine claude` reads for meaning, and would cost {price} here."
            )
