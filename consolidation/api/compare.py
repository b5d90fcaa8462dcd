"""Compare what each kind of memory gives a later session, without touching any real memory."""

from collections.abc import Sequence
from pathlib import Path

from consolidation.api import night
from consolidation.api.context import candidates, fill
from consolidation.api.context_turns import OVERTAKEN
from consolidation.api.evaluate import laid_out, night_options
from consolidation.api.ingest import ingest
from consolidation.api.search import Layer
from consolidation.errors import UsageError
from consolidation.evaluation.arms import ARMS, Comparison, SetOutcome, count
from consolidation.evaluation.grading import graded
from consolidation.evaluation.loading import load_question_sets
from consolidation.evaluation.questions import QuestionSet
from consolidation.focus import new_run_id
from consolidation.night_context import NightContext
from consolidation.options import Options
from consolidation.scope import Scope
from consolidation.store.database import open_store
from consolidation.store.usage import Usage, usage_by_run
from consolidation.tally import Progress, Tally, no_progress

BUDGET = 4000


def compare(
    paths: Sequence[Path] = (),
    options: Options | None = None,
    progress: Progress = no_progress,
    budget: int = BUDGET,
) -> Comparison:
    """Give each arm `budget` tokens for each question of these sets, by default the bundled ones.

    `options` choose the engine of the nights, which also answers and grades if it is a model.
    Their `max_cost` covers everything.
    """
    if budget < 1:
        raise UsageError("The budget must be 1 token or more.")
    options, sets = options or Options(), load_question_sets(paths)
    outcomes: list[SetOutcome] = []
    for asked in sets:
        progress("Question sets", len(outcomes), len(sets))
        spent = sum(outcome.usage.cost for outcome in outcomes)
        outcomes.append(compare_on(asked, night_options(options, spent), budget))
    progress("Question sets", len(outcomes), len(sets))
    return Comparison(options.engine, budget, tuple(outcomes))


def compare_on(asked: QuestionSet, options: Options, budget: int) -> SetOutcome:
    """Ask one set's questions before and after a night with these options."""
    tasks, tally = [question.question for question in asked.questions], Tally()

    def given(scope: Scope, *layers: Layer) -> list[str]:
        found = candidates(scope, tasks, budget, tally, layers=layers)
        return [fill(one, budget).text for one in found]

    with laid_out(asked, options) as scope:
        ingest(scope)
        texts = {"none": [""] * len(tasks)}
        texts |= {"transcripts": given(scope, "transcripts"), "notes": given(scope, "notes")}
        report = night.run(scope)
        if report.unfinished:
            problems = tuple(report.problems)
            return SetOutcome(
                asked.id,
                unfinished=True,
                problems=problems,
                notices=tuple(report.notices),
                usage=report.usage,
            )
        texts["consolidated"] = given(scope, "notes")
        texts["wiki"] = given(scope, "notes", "wiki")
        texts["context"] = given(scope, "notes", "wiki", "transcripts")
        shown = [
            count(arm, question, text, OVERTAKEN)
            for arm in ARMS
            for question, text in zip(asked.questions, texts[arm], strict=True)
        ]
        if options.engine != "offline":
            left = scope.with_options(max_cost=max(0.0, options.max_cost - report.usage.cost))
            every = [text for arm in ARMS for text in texts[arm]]
            shown = graded(NightContext(left, new_run_id(), tally), shown, every)
        with open_store(scope) as db:
            usage = sum(usage_by_run(db).values(), Usage())
    return SetOutcome(
        asked.id,
        shown=() if tally.unfinished else tuple(shown),
        unfinished=tally.unfinished,
        problems=(*report.problems, *tally.problems),
        notices=(*report.notices, *tally.notices),
        usage=usage,
    )
