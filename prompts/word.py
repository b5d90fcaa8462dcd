"""Which few words stand for these notes?"""

from dataclasses import dataclass

from consolidation.prompts.questions import Answer, Question


@dataclass(frozen=True)
class Task:
    kind: str
    limit: int
    texts: list[str]


@dataclass(frozen=True)
class Word(Question):
    template = "word.jinja"

    tasks: dict[str, Task]


class Words(Answer):
    task: str
    text: str


class WordAnswer(Answer):
    wordings: list[Words]
