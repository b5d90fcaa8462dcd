"""Have a model answer each question from each arm's text, and grade the answers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from consolidation.engines.model.evidence import tidy_id
from consolidation.engines.model.requests import PreparedRequest, RequestRunner, RequestSpec
from consolidation.evaluation.arms import Shown
from consolidation.evaluation.questions import Question
from consolidation.night_context import NightContext
from consolidation.prompts.grade import Grade, GradeAnswer
from consolidation.prompts.reply import Reply, ReplyAnswer

REPLY = RequestSpec(Reply, ReplyAnswer, "judge", 600)
GRADE = RequestSpec(Grade, GradeAnswer, "judge", 600)

Asked = tuple[Question, str]
"""A question, with an arm's text or with a reply."""


def graded(context: NightContext, shown: Sequence[Shown], texts: Sequence[str]) -> list[Shown]:
    """`shown`, with the answers from `texts` and their grades. The tally says if any is missing.

    The reply does not see the right answer, and the grader is not told which arm gave which reply.
    """
    runner = RequestRunner(context)
    asked = [(one.question, text) for one, text in zip(shown, texts, strict=True)]
    packs = [[pair] for pair in dict.fromkeys(asked) if pair[0].answer]
    replies = dict(runner.ask(REPLY, packs, _pose_reply, "Answering"))
    if len(replies) < len(packs):
        return list(shown)
    grades = _grades(runner, replies)
    if any((question, reply) not in grades for (question, _), reply in replies.items()):
        context.tally.leave("grading", "The model did not grade every answer.")
    return [
        replace(one, answer=replies[pair], grade=grades.get((one.question, replies[pair])))
        if pair in replies
        else one
        for one, pair in zip(shown, asked, strict=True)
    ]


def _pose_reply(pack: Sequence[Asked]) -> PreparedRequest[ReplyAnswer, tuple[Asked, str]]:
    ((question, text),) = pack
    posed = Reply([line for line in text.split("\n") if line], question.question)
    return PreparedRequest("answer a question", posed, lambda answer: [(pack[0], answer.text)])


def _grades(runner: RequestRunner, replies: Mapping[Asked, str]) -> dict[Asked, str]:
    given: dict[Question, set[str]] = {}
    for (question, _), reply in replies.items():
        given.setdefault(question, set()).add(reply)

    def pose(pack: Sequence[Question]) -> PreparedRequest[GradeAnswer, tuple[Asked, str]]:
        (question,) = pack
        named = {f"r{number}": reply for number, reply in enumerate(sorted(given[question]), 1)}

        def read(answer: GradeAnswer) -> Iterator[tuple[Asked, str]]:
            for item in answer.grades:
                if (name := tidy_id(item.reply, "r")) in named:
                    yield (question, named[name]), item.grade

        stale = [fact[0] for fact in question.stale]
        posed = Grade(question.question, question.answer or "", stale, named)
        return PreparedRequest("grade answers", posed, read)

    return dict(runner.ask(GRADE, [[question] for question in given], pose, "Grading"))
