"""What would an agent with this memory reply?"""

from dataclasses import dataclass

from consolidation.prompts.questions import Answer, Question


@dataclass(frozen=True)
class Reply(Question):
    template = "reply.jinja"

    memory: list[str]
    """Its lines."""
    question: str

    def bounds(self) -> dict[str, int]:
        return {"ReplyAnswer.text": 1000}


class ReplyAnswer(Answer):
    text: str
