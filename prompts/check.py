"""Do these claims still hold?"""

from dataclasses import dataclass
from typing import Literal

from consolidation.prompts.questions import (
    CITATIONS,
    ID,
    LARGEST_BOUND,
    SENTENCE,
    Answer,
    Citation,
    Passage,
    Question,
)


@dataclass(frozen=True)
class ShownClaim:
    id: str
    """Empty for words that are only context."""
    text: str
    remark: str = ""


@dataclass(frozen=True)
class ShownNote:
    id: str
    title: str
    type: str
    written: str
    claims: list[ShownClaim]


@dataclass(frozen=True)
class Check(Question):
    template = "check.jinja"

    today: str
    notes: list[ShownNote]
    others: dict[str, str]
    """Similar notes, which those to be judged may contradict."""
    passages: list[Passage]

    def bounds(self) -> dict[str, int]:
        """A rewrite that was cut off at its bound is longer than any that rule 1 accepts."""
        claims = [claim.text for note in self.notes for claim in note.claims if claim.id]
        longest = 2 * max(map(len, claims)) + 200
        return (
            CITATIONS
            | {
                "CheckAnswer.findings": len(claims),
                "Judgement.claim": ID,
                "Judgement.quotes": min(sum(len(passage.events) for passage in self.passages), 4),
                "Judgement.reason": SENTENCE,
                "Judgement.other_note": ID,
            }
            | ({"Judgement.rewritten": longest} if longest < LARGEST_BOUND else {})
        )


class Judgement(Answer):
    claim: str
    quotes: list[Citation]
    reason: str
    verdict: Literal[
        "supported", "outdated", "wrong", "disputed", "expired", "passing", "unattested", "clash"
    ]
    action: Literal["none", "rewrite", "remove"]
    rewritten: str = ""
    other_note: str = ""


class CheckAnswer(Answer):
    findings: list[Judgement]
