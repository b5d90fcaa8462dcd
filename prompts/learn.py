"""What do these sessions hold: a summary, ties to notes, and new notes?"""

from dataclasses import dataclass
from typing import Literal

from consolidation.prompts.questions import (
    CITATIONS,
    ID,
    SENTENCE,
    Answer,
    Citation,
    Question,
    ShownPassage,
)

TOO_LONG = 850
"""Longer than the learn stage accepts, so a note that was cut off here is refused."""


@dataclass(frozen=True)
class Learn(Question):
    template = "learn.jinja"

    notes: dict[str, str]
    settled: list[str]
    """Instructions and proposed notes, which no new note may repeat or contradict."""
    earlier: dict[str, str]
    """The summary so far of each session that began in an earlier request."""
    passages: list[ShownPassage]

    def bounds(self) -> dict[str, int]:
        events = sum(len(passage.events) for passage in self.passages)
        return CITATIONS | {
            "LearnAnswer.summaries": len({passage.session for passage in self.passages}),
            "LearnAnswer.ties": len(self.notes),
            "LearnAnswer.new_notes": min(events // 2 + 1, 30),
            "Summary.session": ID,
            "Summary.text": SENTENCE,
            "Tie.note": ID,
            "Tie.events": min(events, 30),
            "Addition.quotes": min(events, 4),
            "Addition.title": 60,
            "Addition.text": TOO_LONG,
            "Addition.reason": SENTENCE,
        }


class Summary(Answer):
    session: str
    text: str


class Tie(Answer):
    note: str
    events: list[str]


class Addition(Answer):
    quotes: list[Citation]
    type: Literal["user", "feedback", "project", "reference"]
    title: str
    text: str
    reason: str


class LearnAnswer(Answer):
    summaries: list[Summary]
    ties: list[Tie]
    new_notes: list[Addition]
