"""Answer each question of the engine protocol without a model."""

from collections.abc import Iterable, Sequence

from consolidation.engines.model.forecast import night
from consolidation.engines.offline.checking.check import check
from consolidation.engines.offline.learning import learn
from consolidation.engines.offline.merging import merge
from consolidation.engines.offline.replacements import answer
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

    def learn(self, sessions: Sequence[Unread]) -> Iterable[LearnResult]:
        return learn(self.context, sessions)

    def answer(self, recurrences: Sequence[Recurrence]) -> Sequence[Answered] | None:
        return answer(self.context, recurrences)

    def check(self, notes: Sequence[NoteToCheck]) -> Iterable[Checked]:
        self._has_checked = True
        return check(self.context, notes)

    def merge(self, pairs: Sequence[Pair]) -> Iterable[MergeDecision]:
        return merge(self.context, pairs)

    def extract(self, texts: Sequence[str]) -> Iterable[Extracted]:
        return ()

    def generate_text(self, asked: Sequence[Wording]) -> Iterable[tuple[Wording, str]]:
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
