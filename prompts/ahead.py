"""What should the next session know about something that sessions keep rediscovering?"""

from dataclasses import dataclass
from typing import Literal

from consolidation.prompts.check import ShownResult
from consolidation.prompts.learn import TOO_LONG
from consolidation.prompts.questions import (
    CITATIONS,
    SENTENCE,
    Answer,
    Citation,
    Question,
    ShownPassage,
)


@dataclass(frozen=True)
class Ahead(Question):
    template = "ahead.jinja"

    kind: str
    subject: str
    sessions: int
    known: list[str]
    """Notes, instructions, and notes that were proposed before."""
    passages: list[ShownPassage]
    outline: str
    lookups: list[ShownResult]
    rounds: int
    most_lookups: int

    def bounds(self) -> dict[str, int]:
        return CITATIONS | {
            "AheadAnswer.notes": 1,
            "AheadAnswer.lookups": self.most_lookups,
            "WorkedOut.quotes": 12,
            "WorkedOut.title": 60,
            "WorkedOut.text": TOO_LONG,
            "WorkedOut.reason": SENTENCE,
            "Wanted.path": SENTENCE,
            "Wanted.pattern": SENTENCE,
        }


class Wanted(Answer):
    tool: Literal["grep", "count", "read", "list", "history"]
    path: str = ""
    pattern: str = ""
    start: int = 0
    end: int = 0


class WorkedOut(Answer):
    quotes: list[Citation]
    title: str
    text: str
    reason: str


class AheadAnswer(Answer):
    lookups: list[Wanted]
    notes: list[WorkedOut]
