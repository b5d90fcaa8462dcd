"""Run nights on labelled scenarios and question sets, in temporary folders, and score them."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from consolidation.api import night
from consolidation.api.agent.context import CORRECTED_MARK, fill_budget, find_candidates
from consolidation.api.ingest import ingest
from consolidation.api.search import Layer
from consolidation.errors import UsageError
from consolidation.evaluation import layout
from consolidation.evaluation.arms import ARMS, ArmComparison, SetOutcome, graded, score_arm
from consolidation.evaluation.scenario import (
    AgentHistory,
    QuestionSet,
    Scenario,
    load_question_sets,
    load_scenarios,
)
from consolidation.evaluation.scoring import BaseOutcome, Evaluation, ScenarioOutcome, score
from consolidation.focus import new_run_id
from consolidation.llm.providers import provider_for
from consolidation.night_context import NightContext
from consolidation.options import Options
from consolidation.scope import Scope
from consolidation.store.database import open_store
from consolidation.store.runs import usage_by_run
from consolidation.tally import Progress, Tally, Usage, no_progress

BUDGET = 4000

# The other options describe the user's own scopes, and some of them name real files.
_ENGINE_OPTIONS = {
    "engine",
    "model",
    "learn_model",
    "base_url",
    "platform",
    "workspace",
    "reasoning_effort",
    "command",
    "context_tokens",
    "prices",
    "concurrency",
    "timeout",
    "meaning",
}

_Case = TypeVar("_Case")
_Result = TypeVar("_Result", bound=BaseOutcome)


def evaluate(
    paths: Sequence[Path] = (), options: Options | None = None, progress: Progress = no_progress
) -> Evaluation:
    """Score a night on each scenario in these files and folders, by default the bundled ones.

    `options` choose the engine. Their `max_cost` covers all the nights together.
    """
    options, scenarios = options or Options(), load_scenarios(paths)
    outcomes = _run_each(_score, scenarios, options, partial(progress, "Scenarios"))
    return Evaluation(options.engine, outcomes)


def compare(
    paths: Sequence[Path] = (),
    options: Options | None = None,
    progress: Progress = no_progress,
    budget: int = BUDGET,
) -> ArmComparison:
    """Compare what each kind of memory shows in `budget` tokens for the questions of these sets.

    A model engine also answers the questions and grades the answers, within the same `max_cost`.
    """
    if budget < 1:
        raise UsageError("The budget must be 1 token or more.")
    options, sets = options or Options(), load_question_sets(paths)
    run = partial(compare_on, budget=budget)
    outcomes = _run_each(run, sets, options, partial(progress, "Question sets"))
    return ArmComparison(options.engine, budget, outcomes)


def compare_on(asked: QuestionSet, options: Options, budget: int) -> SetOutcome:
    """Ask one set's questions before and after a night with these options."""
    tasks, tally = [question.question for question in asked.questions], Tally()

    def contexts(*layers: Layer) -> list[str]:
        found = find_candidates(scope, tasks, budget, tally, layers=layers)
        return [fill_budget(candidates, budget).text for candidates in found]

    with temporary_scope(asked, options) as scope:
        ingest(scope)
        texts = {"none": [""] * len(tasks)}
        texts |= {"transcripts": contexts("transcripts"), "notes": contexts("notes")}
        report = night.run(scope)
        if report.unfinished:
            return SetOutcome(
                asked.id,
                unfinished=True,
                problems=tuple(report.problems),
                notices=tuple(report.notices),
                usage=report.usage,
            )
        texts["consolidated"] = contexts("notes")
        texts["wiki"] = contexts("notes", "wiki")
        texts["context"] = contexts("notes", "wiki", "transcripts")
        shown = [
            score_arm(arm, question, text, CORRECTED_MARK)
            for arm in ARMS
            for question, text in zip(asked.questions, texts[arm], strict=True)
        ]
        if provider_for(options).has_model:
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


def _score(scenario: Scenario, options: Options) -> ScenarioOutcome:
    with temporary_scope(scenario, options) as scope:
        report = night.run(scope)
        marks = score(scenario, report.as_json()["changes"], layout.read_memory(scope.memory))
    return ScenarioOutcome(
        scenario.id,
        marks=() if report.unfinished else tuple(marks),
        unfinished=report.unfinished,
        problems=tuple(report.problems),
        notices=tuple(report.notices),
        usage=report.usage,
    )


def _run_each(
    run: Callable[[_Case, Options], _Result],
    cases: Sequence[_Case],
    options: Options,
    progress: Callable[[int, int], None],
) -> tuple[_Result, ...]:
    """Run each case with the chosen engine, every change applied, and the money that is left."""
    engine = options.model_dump(include=_ENGINE_OPTIONS, exclude_unset=True)
    outcomes: list[_Result] = []
    for case in cases:
        progress(len(outcomes), len(cases))
        left = max(0.0, options.max_cost - sum(outcome.usage.cost for outcome in outcomes))
        outcomes.append(run(case, Options(**engine, apply="all", max_cost=left)))
    progress(len(outcomes), len(cases))
    return tuple(outcomes)


@contextmanager
def temporary_scope(scenario: AgentHistory, options: Options) -> Iterator[Scope]:
    """Write the scenario's notes, sessions and checkout to a temporary folder, as a scope."""
    with tempfile.TemporaryDirectory(prefix="dream-eval-") as scratch:
        folder = Path(scratch).resolve()
        memory, transcripts = folder / "memory", folder / "transcripts"
        layout.write_memory(scenario, memory)
        projects = (folder / "project",) if scenario.commits else ()
        for project in projects:
            layout.write_checkout(scenario.commits, project)
        layout.write_transcripts(scenario, transcripts, memory, *projects)
        scope = Scope(memory, (transcripts,), options, projects=projects, home=folder / "home")
        yield scope.with_options(trusted_tools=scenario.trusted_tools)
