"""Do these claims still hold?"""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from consolidation.prompts.questions import (
    CITATIONS,
    ID,
    LARGEST_BOUND,
    SENTENCE,
    Answer,
    Citation,
    Question,
    ShownPassage,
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
class ShownLine:
    file: str
    number: int
    """0 for a path, or a fact from git's own record."""
    text: str


@dataclass(frozen=True)
class ShownResult:
    """What a reference resolved to, or what a look-up found."""

    id: str
    asked: str
    summary: str
    lines: list[ShownLine]
    cut: int


@dataclass(frozen=True)
class Check(Question):
    template = "check.jinja"

    today: str
    notes: list[ShownNote]
    others: dict[str, str]
    """Similar notes, which those to be judged may contradict."""
    passages: list[ShownPassage]
    outline: str
    commits: list[str]
    references: list[ShownResult]
    lookups: list[ShownResult]
    rounds: int
    most_lookups: int

    def bounds(self) -> dict[str, int]:
        """A rewrite that was cut off at its bound is longer than any that rule 1 accepts."""
        claims = [claim.text for note in self.notes for claim in note.claims if claim.id]
        longest = 2 * max(map(len, claims)) + 200
        results = [*self.references, *self.lookups]
        quotable = sum(len(passage.events) for passage in self.passages) + len(self.commits)
        quotable += sum(len(result.lines) + 1 for result in results)
        return (
            CITATIONS
            | {
                "CheckAnswer.findings": len(claims),
                "Judgement.claim": ID,
                "Judgement.quotes": min(quotable, 6),
                "Judgement.reason": SENTENCE,
                "Judgement.other_note": ID,
                "CheckAnswer.lookups": self.most_lookups,
                "Need.claims": len(claims),
                "Need.path": SENTENCE,
                "Need.pattern": SENTENCE,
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


class Need(Answer):
    claims: list[str]
    tool: Literal["grep", "count", "read", "list", "history", "search"]
    path: str = ""
    pattern: str = ""
    start: int = 0
    end: int = 0


class CheckAnswer(Answer):
    findings: list[Judgement]
    lookups: list[Need] = Field(default_factory=list)
