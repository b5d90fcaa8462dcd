"""`dream eval`: score an engine on labelled scenarios."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from consolidation.cli.app import NIGHT, Json, app
from consolidation.cli.output import complain, print_json, progress_bars, say
from consolidation.cli.run import BaseUrl, Command, Engine, Model
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.evaluation.results import Evaluation

_MEANINGS = {
    "caught": "wrong notes that were corrected or flagged",
    "fixed": "wrong notes that are now right",
    "harmed": "true notes that were changed or lost a fact",
    "false flags": "true notes that were flagged",
    "merged": "groups of duplicates that became one note",
    "false merges": "merges that joined different facts",
}


@app.command("eval", rich_help_panel=NIGHT)
def evaluate(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Scenario files, or folders of them. Default: the bundled cases."),
    ] = None,
    engine: Engine = None,
    model: Model = None,
    base_url: BaseUrl = None,
    command: Command = None,
    max_cost: Annotated[
        float | None, typer.Option(help="What the whole evaluation may spend.", metavar="DOLLARS")
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="Name every miss and fault.")] = False,
    as_json: Json = False,
) -> None:
    """Score an engine on labelled scenarios. Your own notes are not touched."""
    from consolidation.api import evaluate as api
    from consolidation.config import load_config
    from consolidation.options import Options
    from consolidation.scope import Scope

    keys = load_config().settings.model_dump(include=set(Options.model_fields), exclude_unset=True)
    configured = Scope(Path(), options=Options(**keys))
    options = configured.with_options(
        engine=engine, model=model, base_url=base_url, command=command, max_cost=max_cost
    ).options
    with progress_bars() as progress:
        evaluation = api.evaluate(paths or (), options, progress)
    if as_json:
        print_json(evaluation.as_json())
    else:
        if verbose:
            _print_details(evaluation)
        _print_figures(evaluation, options.max_cost)
        _print_problems(evaluation)
    if evaluation.unfinished:
        raise typer.Exit(1)


def _print_details(evaluation: "Evaluation") -> None:
    for outcome in evaluation.outcomes:
        for miss in outcome.misses:
            verdict = miss.figure if miss.counts else f"not {miss.figure}"
            about = f" ({miss.label}, {miss.kind})" if miss.label else ""
            line = f"{verdict}: {outcome.scenario}/{' + '.join(miss.notes)}{about}"
            say(line, "red" if miss.counts else "")
    for notice in dict.fromkeys(n for outcome in evaluation.outcomes for n in outcome.notices):
        say(notice, "dim")
    say()


def _print_figures(evaluation: "Evaluation", max_cost: float) -> None:
    total = len(evaluation.outcomes)
    scored = total - len(evaluation.unfinished)
    share = f"{scored} of " if evaluation.unfinished else ""
    say(f"The {evaluation.engine} engine, scored on {share}{counted(total, 'scenario')}", "bold")
    for name, (hits, out_of) in evaluation.figures.items():
        meaning = _MEANINGS.get(name, "")
        say(f"{name:18}{hits:5} of {out_of:<5}{hits / out_of:7.1%}  {meaning}".rstrip())
    usage = evaluation.usage
    if usage.calls:
        say(
            f"{counted(usage.calls, 'model call')}, {usage.input_tokens:,} tokens in, "
            f"{usage.output_tokens:,} out, ${usage.cost:.4f} of the ${max_cost:g} allowed."
        )
    else:
        say("No model calls, no cost.")


def _print_problems(evaluation: "Evaluation") -> None:
    """Each message once, since a fault of the server or the key hits every scenario."""
    affected: dict[str, list[str]] = {}
    for outcome in evaluation.outcomes:
        for message in dict.fromkeys(problem.message for problem in outcome.problems):
            affected.setdefault(message, []).append(outcome.scenario)
    for message, scenarios in affected.items():
        where = scenarios[0] if len(scenarios) == 1 else counted(len(scenarios), "scenario")
        complain(f"{where}: {message}")
    if evaluation.unfinished:
        complain(
            f"Not scored, because the night did not finish: {', '.join(evaluation.unfinished)}. "
            "Mend the cause and run `dream eval` again."
        )
