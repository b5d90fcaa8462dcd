"""`dream eval`: score an engine on labelled scenarios, or compare memories on questions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from consolidation.cli.app import BaseUrl, Command, Engine, Json, MaxCost, Model, app
from consolidation.cli.output import complain, print_json, progress_bars, say
from consolidation.errors import UsageError
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.evaluation.arms import ArmComparison
    from consolidation.evaluation.scoring import Evaluation

_MEANINGS = {
    "caught": "wrong notes that were corrected or flagged",
    "fixed": "wrong notes that are now right",
    "harmed": "true notes that were changed or lost a fact",
    "false flags": "true notes that were flagged",
    "merged": "groups of duplicates that became one note",
    "false merges": "merges that joined different facts",
}


@app.command("eval")
def evaluate(
    paths: Annotated[
        list[Path] | None,
        Argument(help="Name scenario files or folders. The default is the bundled cases."),
    ] = None,
    questions: Annotated[
        str | None,
        Option(metavar="PATH", help="Compare kinds of memory on these questions, or on `bundled`."),
    ] = None,
    budget: Annotated[
        int | None, Option(metavar="N", help="Give each question N tokens. The default is 4000.")
    ] = None,
    engine: Engine = None,
    model: Model = None,
    base_url: BaseUrl = None,
    command: Command = None,
    max_cost: MaxCost = None,
    verbose: Annotated[bool, Option("--verbose", help="Name every miss and fault.")] = False,
    as_json: Json = False,
) -> None:
    """Score an engine on labelled scenarios or questions.

    Your own notes are not touched. --max-cost covers the whole evaluation.
    """
    from consolidation.api import evaluate as api
    from consolidation.config import load_config
    from consolidation.options import Options
    from consolidation.scope import Scope

    if questions is not None and paths:
        raise UsageError("Give either scenarios or --questions. For several sets, name a folder.")
    if questions is None and budget is not None:
        raise UsageError("--budget is for --questions. Add that, or leave the budget out.")
    keys = load_config().settings.model_dump(include=set(Options.model_fields), exclude_unset=True)
    configured = Scope(Path(), options=Options(**keys))
    options = configured.with_options(
        engine=engine, model=model, base_url=base_url, command=command, max_cost=max_cost
    ).options
    result: Evaluation | ArmComparison
    if questions is None:
        with progress_bars() as progress:
            result = api.evaluate(paths or (), options, progress)
        print_json(result.as_json()) if as_json else _print_figures(result, verbose)
    else:
        sets = [] if questions == "bundled" else [Path(questions)]
        with progress_bars() as progress:
            result = api.compare(sets, options, progress, api.BUDGET if budget is None else budget)
        print_json(result.as_json()) if as_json else _print_arms(result, verbose)
    if not as_json:
        usage = result.usage
        spent = (
            f"{counted(usage.calls, 'model call')}, {usage.input_tokens:,} tokens in, "
            f"{usage.output_tokens:,} out, ${usage.cost:.4f} of the ${options.max_cost:g} allowed."
        )
        say(spent if usage.calls else "No model calls, no cost.")
        _print_problems(result)
    raise Exit(1 if result.unfinished else 0)


def _print_misses(evaluation: "Evaluation") -> None:
    for outcome in evaluation.outcomes:
        for miss in outcome.misses:
            verdict = miss.figure if miss.counts else f"not {miss.figure}"
            about = f" ({miss.label}, {miss.kind})" if miss.label else ""
            line = f"{verdict}: {outcome.scenario}/{' + '.join(miss.notes)}{about}"
            say(line, "red" if miss.counts else "")
    for notice in dict.fromkeys(n for outcome in evaluation.outcomes for n in outcome.notices):
        say(notice, "dim")
    say()


def _print_figures(evaluation: "Evaluation", verbose: bool) -> None:
    if verbose:
        _print_misses(evaluation)
    total = len(evaluation.outcomes)
    scored = total - len(evaluation.unfinished)
    share = f"{scored} of " if evaluation.unfinished else ""
    say(f"The {evaluation.engine} engine, scored on {share}{counted(total, 'scenario')}", "bold")
    for name, (hits, out_of) in evaluation.figures.items():
        meaning = _MEANINGS.get(name, "")
        say(f"{name:18}{hits:5} of {out_of:<5}{hits / out_of:7.1%}  {meaning}".rstrip())


def _print_arms(comparison: "ArmComparison", verbose: bool) -> None:
    from consolidation.evaluation.arms import ARMS

    for outcome in comparison.outcomes if verbose else ():
        for shown in (shown for shown in outcome.shown if shown.arm != "none"):
            faults = [f"lacks “{fact}”" for fact in shown.missing]
            faults += (f"shows “{fact}” as current" for fact in shown.stale)
            if shown.grade not in (None, "right"):
                faults.append(f"{shown.grade} answer “{shown.answer}”")
            if faults:
                about = f"{outcome.scenario}, {ARMS[shown.arm]}: {shown.question.question}"
                say(f"{about} {'; '.join(faults)}")
    for notice in dict.fromkeys(n for outcome in comparison.outcomes for n in outcome.notices):
        if verbose or "embedding model" in notice:
            say(notice, "dim")
    asked, arms = counted(comparison.questions, "question"), comparison.arms
    say(f"The {comparison.engine} engine, on {asked} at {comparison.budget:,} tokens", "bold")
    answers = f"{'right':>12}{'stale':>7}" if any(a.graded for a in arms.values()) else ""
    say(f"{'':20}{'tokens':>7}{'evidence':>10}{'stale shown':>14}{answers}", "dim")
    for name, arm in arms.items():
        evidence = "-" if arm.evidence is None else f"{arm.evidence:.1%}"
        stale = f"{arm.stale} of {arm.stale_of}" if arm.stale_of else "-"
        graded = f"{f'{arm.right} of {arm.graded}':>12}{arm.stale_answers:7}" if answers else ""
        say(f"{ARMS[name]:20}{arm.tokens:7,}{evidence:>10}{stale:>14}{graded}")


def _print_problems(evaluation: "Evaluation | ArmComparison") -> None:
    """Print each message once, since a fault of the server or the key hits every scenario."""
    affected: dict[str, list[str]] = {}
    for outcome in evaluation.outcomes:
        for message in dict.fromkeys(problem.message for problem in outcome.problems):
            affected.setdefault(message, []).append(outcome.scenario)
    for message, scenarios in affected.items():
        where = scenarios[0] if len(scenarios) == 1 else counted(len(scenarios), "scenario")
        complain(f"{where}: {message}")
    if evaluation.unfinished:
        complain(
            f"Not scored, because the work did not finish: {', '.join(evaluation.unfinished)}. "
            "Mend the cause and run `dream eval` again."
        )
