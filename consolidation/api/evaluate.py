"""Score an engine on labelled scenarios, without touching any real memory or state."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from consolidation.api import night
from consolidation.evaluation.layout import (
    read_memory,
    write_checkout,
    write_memory,
    write_transcripts,
)
from consolidation.evaluation.loading import load_scenarios
from consolidation.evaluation.results import Evaluation, Outcome
from consolidation.evaluation.scenario import History, Scenario
from consolidation.evaluation.scoring import judge
from consolidation.options import Options
from consolidation.scope import Scope
from consolidation.tally import Progress, no_progress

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


def evaluate(
    paths: Sequence[Path] = (), options: Options | None = None, progress: Progress = no_progress
) -> Evaluation:
    """Run a night on each scenario in these files and folders, by default the bundled cases.

    `options` choose the engine. Their `max_cost` covers all the nights together.
    """
    options = options or Options()
    scenarios = load_scenarios(paths)
    outcomes: list[Outcome] = []
    for scenario in scenarios:
        progress("Scenarios", len(outcomes), len(scenarios))
        spent = sum(outcome.usage.cost for outcome in outcomes)
        outcomes.append(_one_night(scenario, night_options(options, spent)))
    progress("Scenarios", len(outcomes), len(scenarios))
    return Evaluation(options.engine, tuple(outcomes))


def night_options(options: Options, spent: float) -> Options:
    """The engine of `options`, with every change applied and what is left of the cost limit."""
    engine = options.model_dump(include=_ENGINE_OPTIONS, exclude_unset=True)
    return Options(**engine, apply="all", max_cost=max(0.0, options.max_cost - spent))


@contextmanager
def laid_out(scenario: History, options: Options) -> Iterator[Scope]:
    """A scope in a temporary folder, with the scenario's notes, sessions and checkout."""
    with tempfile.TemporaryDirectory(prefix="dream-eval-") as scratch:
        folder = Path(scratch).resolve()
        memory, transcripts = folder / "memory", folder / "transcripts"
        write_memory(scenario, memory)
        projects = (folder / "project",) if scenario.commits else ()
        for project in projects:
            write_checkout(scenario.commits, project)
        write_transcripts(scenario, transcripts, memory, *projects)
        scope = Scope(memory, (transcripts,), options, projects=projects, home=folder / "home")
        yield scope.with_options(trusted_tools=scenario.trusted_tools)


def _one_night(scenario: Scenario, options: Options) -> Outcome:
    with laid_out(scenario, options) as scope:
        report = night.run(scope)
        marks = judge(scenario, report.as_json()["changes"], read_memory(scope.memory))
    return Outcome(
        scenario.id,
        marks=() if report.unfinished else tuple(marks),
        unfinished=report.unfinished,
        problems=tuple(report.problems),
        notices=tuple(report.notices),
        usage=report.usage,
    )
