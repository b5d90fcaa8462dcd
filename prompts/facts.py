"""What does each claim say, as a subject, a relation and a value?"""

from dataclasses import dataclass

from consolidation.prompts.questions import ID, SENTENCE, Answer, Question

MOST_OF_A_CLAIM = 3


@dataclass(frozen=True)
class Facts(Question):
    template = "facts.jinja"

    claims: dict[str, str]

    def bounds(self) -> dict[str, int]:
        return {
            "FactsAnswer.facts": MOST_OF_A_CLAIM * len(self.claims),
            "Stated.claim": ID,
            "Stated.subject": SENTENCE,
            "Stated.relation": SENTENCE,
            "Stated.value": SENTENCE,
        }


class Stated(Answer):
    claim: str
    subject: str
    relation: str
    value: str


class FactsAnswer(Answer):
    facts: list[Stated]
