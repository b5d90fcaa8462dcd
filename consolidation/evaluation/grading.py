"""Have a model answer each question from each arm's text, and grade the answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from consolidation.engines.model.packing import read_id, with_ids
from consolidation.engines.model.runner import PreparedRequest, RequestRunner, RequestSpec
from consolidation.evaluation.arms import ArmResult
from consolidation.evaluation.questions import LabelledQuestion
from consolidation.night_context import NightContext
from consolidation.prompts.grade import Grade, GradeAnswer
from consolidation.prompts.reply import Reply, ReplyAnswer

REPLY = RequestSpec("Answering", Reply, ReplyAnswer, "judge", 600)
GRADE = RequestSpec("Grading", Grade, GradeAnswer, "judge", 600)

Asked = tuple[LabelledQuestion, str]
"""A question, with an arm's text or with a reply."""


def graded(
    context: NightContext, shown: Sequence[ArmResult], texts: Sequence[str]
) -> list[ArmResult]:
    """Return `shown` with the answers from `texts` and their grades. The tally lists any gap.

    The reply does not see the right answer, and the grader is not told which arm gave which reply.
    """
    runner = RequestRunner(context)
    asked = [(one.question, text) for one, text in zip(shown, texts, strict=True)]
    packs = [[(question, text)] for question, text in dict.fromkeys(asked) if question.answer]
    replies = dict(runner.ask(REPLY, packs, _prepare_reply))
    if len(replies) < len(packs):
        return list(shown)
    given: dict[LabelledQuestion, set[str]] = {}
    for (question, _), reply in replies.items():
        given.setdefault(question, set()).add(reply)
    grades = dict(runner.ask(GRADE, [[one] for one in given], partial(_prepare_grade, given)))
    if len(grades) < sum(map(len, given.values())):
        context.tally.leave("grading", "The model did not grade every answer.")
    return [
        replace(one, answer=replies[pair], grade=grades.get((one.question, replies[pair])))
        if pair in replies
        else one
        for one, pair in zip(shown, asked, strict=True)
    ]


def _prepare_reply(alone: Sequence[Asked]) -> PreparedRequest[ReplyAnswer, tuple[Asked, str]]:
    ((question, text),) = alone
    prompt = Reply([line for line in text.split("\n") if line], question.question)
    return PreparedRequest("answer a question", prompt, lambda answer: [(alone[0], answer.text)])


def _prepare_grade(
    given: dict[LabelledQuestion, set[str]], alone: Sequence[LabelledQuestion]
) -> PreparedRequest[GradeAnswer, tuple[Asked, str]]:
    (question,) = alone
    named = with_ids("r", sorted(given[question]))

    def read(answer: GradeAnswer) -> Iterator[tuple[Asked, str]]:
        for item in answer.grades:
            if (name := read_id(item.reply, "r")) in named:
                yield (question, named[name]), item.grade

    stale = [fact[0] for fact in question.stale]
    prompt = Grade(question.question, question.answer or "", stale, named)
    return PreparedRequest("grade answers", prompt, read)
