"""Which of these replies give the right answer?"""

from dataclasses import dataclass
from typing import Literal

from consolidation.prompts.questions import ID, Answer, Question


@dataclass(frozen=True)
class Grade(Question):
    template = "grade.jinja"

    question: str
    answer: str
    stale: list[str]
    replies: dict[str, str]

    def bounds(self) -> dict[str, int]:
        return {"GradeAnswer.grades": len(self.replies), "Graded.reply": ID}


class Graded(Answer):
    reply: str
    grade: Literal["right", "stale", "wrong"]


class GradeAnswer(Answer):
    grades: list[Graded]
