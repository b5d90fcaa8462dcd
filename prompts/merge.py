"""Do these two notes say the same thing, and how should the one that stays read?"""

from dataclasses import dataclass
from typing import Literal

from consolidation.prompts.questions import Answer, Question


@dataclass(frozen=True)
class Side:
    title: str
    description: str
    body: str


@dataclass(frozen=True)
class Merge(Question):
    template = "merge.jinja"

    pairs: dict[str, tuple[Side, Side]]


class Decision(Answer):
    pair: str
    reason: str
    keep: Literal["both", "a", "b"]
    body: str = ""


class MergeAnswer(Answer):
    decisions: list[Decision]
