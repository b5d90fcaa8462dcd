"""Do these claims still hold?"""

from dataclasses import dataclass
from typing import Literal

from consolidation.prompts.questions import Answer, Citation, Passage, Question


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
