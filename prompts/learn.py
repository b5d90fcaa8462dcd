"""What do these sessions hold: a summary, ties to notes, and new notes?"""

from dataclasses import dataclass
from typing import Literal

from consolidation.prompts.questions import Answer, Citation, Passage, Question


@dataclass(frozen=True)
class Learn(Question):
    template = "learn.jinja"

    notes: dict[str, str]
    settled: list[str]
    """Instructions and proposed notes, which no new note may repeat or contradict."""
    earlier: dict[str, str]
    """The summary so far of each session that began in an earlier request."""
    passages: list[Passage]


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
