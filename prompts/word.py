"""Which few words stand for these notes?"""

from dataclasses import dataclass

from consolidation.prompts.questions import ID, Answer, Question


@dataclass(frozen=True)
class Task:
    kind: str
    limit: int
    texts: list[str]


@dataclass(frozen=True)
class Word(Question):
    template = "word.jinja"

    tasks: dict[str, Task]

    def bounds(self) -> dict[str, int]:
        """Words that were cut off at their bound are over their limit, and so refused."""
        longest = max(task.limit for task in self.tasks.values()) + 20
        return {"WordAnswer.wordings": len(self.tasks), "Words.task": ID, "Words.text": longest}


class Words(Answer):
    task: str
    text: str


class WordAnswer(Answer):
    wordings: list[Words]
