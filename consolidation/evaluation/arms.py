"""The kinds of memory that are compared, and what each showed for each question."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from statistics import mean
from typing import Any

from consolidation.evaluation.questions import Fact, Question
from consolidation.evaluation.results import Attempt, Totals
from consolidation.text.words import estimate_tokens, normal, phrase_pattern

ARMS = {
    "none": "no memory",
    "transcripts": "transcript search",
    "notes": "notes as they were",
    "consolidated": "consolidated notes",
    "wiki": "those with the wiki",
    "context": "dream context",
}
"""The last has all of them together: the consolidated notes, the wiki and the marked turns."""
_HISTORY = "” **no longer holds**"
"""Follows a claim that a wiki page lists as changed."""


@dataclass(frozen=True)
class Shown:
    """What one arm gave for one question."""

    arm: str
    question: Question
    tokens: int
    missing: tuple[str, ...]
    """The evidence that it lacks."""
    stale: tuple[str, ...]
    """The stale facts that it shows as current."""
    answer: str | None = None
    grade: str | None = None
    """`right`, `stale` or `wrong`, if a model answered from it."""


def count(arm: str, question: Question, text: str, mark: str) -> Shown:
    """Find the labelled facts in a text. A turn with the `mark` and a page's history are past."""
    lines = text.split("\n")
    current = "\n".join(line for line in lines if not (line.startswith(mark) or _HISTORY in line))
    whole, current = normal(text), normal(current)
    missing = tuple(fact[0] for fact in question.evidence if not _holds(whole, fact))
    stale = tuple(fact[0] for fact in question.stale if _holds(current, fact))
    return Shown(arm, question, estimate_tokens(text), missing, stale)


def _holds(text: str, fact: Fact) -> bool:
    return any(words in text and phrase_pattern(words).search(text) for words in map(normal, fact))


@dataclass(frozen=True)
class ArmFigures:
    tokens: int
    """The mean for a question."""
    evidence: float | None
    """The mean share of a question's evidence that was shown."""
    stale: int
    stale_of: int
    right: int
    stale_answers: int
    graded: int


def add_up(shown: Iterable[Shown]) -> dict[str, ArmFigures]:
    """The figures of each arm that showed anything."""
    every = list(shown)
    return {arm: _figures([one for one in every if one.arm == arm]) for arm in ARMS if every}


def _figures(shown: list[Shown]) -> ArmFigures:
    shares = [1 - len(s.missing) / len(s.question.evidence) for s in shown if s.question.evidence]
    grades = Counter(one.grade for one in shown if one.grade)
    return ArmFigures(
        tokens=round(mean(one.tokens for one in shown)),
        evidence=mean(shares) if shares else None,
        stale=sum(len(one.stale) for one in shown),
        stale_of=sum(len(one.question.stale) for one in shown),
        right=grades["right"],
        stale_answers=grades["stale"],
        graded=grades.total(),
    )


@dataclass(frozen=True)
class SetOutcome(Attempt):
    """One question set. If its night or its grading did not finish, nothing of it is counted."""

    shown: tuple[Shown, ...] = ()


@dataclass(frozen=True)
class Comparison(Totals):
    """Every arm on some question sets, at one budget."""

    engine: str
    budget: int
    outcomes: tuple[SetOutcome, ...]

    @property
    def arms(self) -> dict[str, ArmFigures]:
        return add_up(one for outcome in self.outcomes for one in outcome.shown)

    @property
    def questions(self) -> int:
        """How many were scored."""
        return sum(len(outcome.shown) for outcome in self.outcomes) // len(ARMS)

    def as_json(self) -> dict[str, Any]:
        return {
            "engine": self.engine,
            "budget": self.budget,
            "questions": self.questions,
            "arms": {arm: asdict(figures) for arm, figures in self.arms.items()},
            "usage": asdict(self.usage),
            "unfinished": self.unfinished,
            "sets": [
                {
                    "id": outcome.scenario,
                    "shown": [asdict(s) | {"question": s.question.question} for s in outcome.shown],
                    "problems": [asdict(problem) for problem in outcome.problems],
                    "notices": list(outcome.notices),
                }
                for outcome in self.outcomes
            ],
        }
