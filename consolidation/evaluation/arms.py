"""Score what each arm, which is a kind of memory under comparison, shows for each question."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from statistics import mean
from typing import Any

from consolidation.engines.model.packing import read_id, with_ids
from consolidation.engines.model.runner import Prepared, RequestRunner, RequestSpec
from consolidation.evaluation.scenario import FactWordings, LabelledQuestion
from consolidation.evaluation.scoring import BaseOutcome, EvaluationTotals
from consolidation.night_context import NightContext
from consolidation.prompts.grade import Grade, GradeAnswer
from consolidation.prompts.reply import Reply, ReplyAnswer
from consolidation.text.hashing import normal
from consolidation.text.phrases import phrase_pattern
from consolidation.text.shortening import estimate_tokens

ARMS = {
    "none": "no memory",
    "transcripts": "transcript search",
    "notes": "notes as they were",
    "consolidated": "consolidated notes",
    "wiki": "those with the wiki",
    "context": "dream context",
}
"""Each arm's label. The last has the consolidated notes, the wiki and the marked turns together."""
_HISTORY = "” **no longer holds**"
"""Follows a claim that a wiki page lists as changed."""
REPLY = RequestSpec("Answering", Reply, ReplyAnswer, "judge", 600)
GRADE = RequestSpec("Grading", Grade, GradeAnswer, "judge", 600)
_Asked = tuple[LabelledQuestion, str]
"""A question, with an arm's text."""


@dataclass(frozen=True)
class ArmResult:
    """What one arm showed for one question."""

    arm: str
    question: LabelledQuestion
    tokens: int
    missing: tuple[str, ...]
    """The evidence that it lacks."""
    stale: tuple[str, ...]
    """The stale facts that it shows as current."""
    answer: str | None = None
    grade: str | None = None
    """`right`, `stale` or `wrong`, if a model answered from it."""


def score_arm(arm: str, question: LabelledQuestion, text: str, mark: str) -> ArmResult:
    """Find a question's labelled facts in an arm's text.

    A line that starts with `mark`, or that a wiki page lists as history, shows nothing as current.
    """
    lines = text.split("\n")
    current = "\n".join(line for line in lines if not (line.startswith(mark) or _HISTORY in line))
    whole, current = normal(text), normal(current)
    missing = tuple(fact[0] for fact in question.evidence if not _holds(whole, fact))
    stale = tuple(fact[0] for fact in question.stale if _holds(current, fact))
    return ArmResult(arm, question, estimate_tokens(text), missing, stale)


def _holds(text: str, fact: FactWordings) -> bool:
    return any(words in text and phrase_pattern(words).search(text) for words in map(normal, fact))


@dataclass(frozen=True)
class ArmFigures:
    """One arm's totals over all questions."""

    tokens: int
    """The mean for a question."""
    evidence: float | None
    """The mean share of a question's evidence that was shown."""
    stale: int
    stale_of: int
    right: int
    stale_answers: int
    graded: int


def arm_figures(shown: Iterable[ArmResult]) -> dict[str, ArmFigures]:
    """Return each arm's figures, or none if no question was scored."""
    every = list(shown)
    return {arm: _figures([one for one in every if one.arm == arm]) for arm in ARMS if every}


def _figures(shown: list[ArmResult]) -> ArmFigures:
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
class SetOutcome(BaseOutcome):
    """The results for one question set. There are none if its night or grading did not finish."""

    shown: tuple[ArmResult, ...] = ()


@dataclass(frozen=True)
class ArmComparison(EvaluationTotals):
    """The results of every arm on some question sets, at one budget of tokens."""

    engine: str
    budget: int
    outcomes: tuple[SetOutcome, ...]

    @property
    def arms(self) -> dict[str, ArmFigures]:
        return arm_figures(one for outcome in self.outcomes for one in outcome.shown)

    @property
    def questions(self) -> int:
        """How many questions were scored."""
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


def graded(
    context: NightContext, shown: Sequence[ArmResult], texts: Sequence[str]
) -> list[ArmResult]:
    """Return `shown` with the answers from `texts` and their grades. The tally lists any gap.

    The reply does not see the right answer, and the grader is not told which arm gave which reply.
    """
    runner = RequestRunner(context)
    asked = [(one.question, text) for one, text in zip(shown, texts, strict=True)]
    packs = [[(question, text)] for question, text in dict.fromkeys(asked) if question.answer]
    replies = {pair: answer.text for pair, answer in runner.ask(REPLY, packs, _prepare_reply)}
    if len(replies) < len(packs):
        return list(shown)
    given: dict[LabelledQuestion, set[str]] = {}
    for (question, _), reply in replies.items():
        given.setdefault(question, set()).add(reply)
    named = {question: with_ids("r", sorted(said)) for question, said in given.items()}
    answers = runner.ask(GRADE, [[one] for one in named], partial(_prepare_grade, named))
    grades = {
        (question, named[question][name]): item.grade
        for question, answer in answers
        for item in answer.grades
        if (name := read_id(item.reply, "r")) in named[question]
    }
    if len(grades) < sum(map(len, given.values())):
        context.tally.leave("grading", "The model did not grade every answer.")
    return [
        replace(one, answer=replies[pair], grade=grades.get((one.question, replies[pair])))
        if pair in replies
        else one
        for one, pair in zip(shown, asked, strict=True)
    ]


def _prepare_reply(alone: Sequence[_Asked]) -> Prepared[_Asked]:
    ((question, text),) = alone
    prompt = Reply([line for line in text.split("\n") if line], question.question)
    return "answer a question", prompt, (question, text)


def _prepare_grade(
    replies: dict[LabelledQuestion, dict[str, str]], alone: Sequence[LabelledQuestion]
) -> Prepared[LabelledQuestion]:
    (asked,) = alone
    stale = [fact[0] for fact in asked.stale]
    return "grade answers", Grade(asked.question, asked.answer or "", stale, replies[asked]), asked
