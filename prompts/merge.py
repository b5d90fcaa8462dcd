"""Do these two notes say the same thing, and how should the one that stays read?"""

from dataclasses import dataclass
from typing import Literal

from consolidation.prompts.questions import ID, LARGEST_BOUND, SENTENCE, Answer, Question


@dataclass(frozen=True)
class Side:
    title: str
    description: str
    body: str


@dataclass(frozen=True)
class Merge(Question):
    template = "merge.jinja"

    pairs: dict[str, tuple[Side, Side]]

    def bounds(self) -> dict[str, int]:
        longest = 2 * max(len(a.body + b.body) for a, b in self.pairs.values())
        return {
            "MergeAnswer.decisions": len(self.pairs),
            "Decision.pair": ID,
            "Decision.reason": SENTENCE,
        } | ({"Decision.body": longest} if longest < LARGEST_BOUND else {})


class Decision(Answer):
    pair: str
    reason: str
    keep: Literal["both", "a", "b"]
    body: str = ""


class MergeAnswer(Answer):
    decisions: list[Decision]
