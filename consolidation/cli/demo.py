"""`dream demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from consolidation.cli.app import BaseUrl, Command, Engine, Json, MaxCost, Model, app
from consolidation.cli.cards import print_card, print_list
from consolidation.cli.output import complain, console, print_json, say
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.changes.model import Change
    from consolidation.serving.demo import Demo

_BRIEF = ("repair", "inject", "page")


@app.command()
def demo(
    folder: Annotated[
        Path | None,
        Option(help="Where to copy it. The default is a temporary folder.", metavar="PATH"),
    ] = None,
    engine: Engine = None,
    model: Model = None,
    base_url: BaseUrl = None,
    command: Command = None,
    max_cost: MaxCost = None,
    as_json: Json = False,
) -> None:
    """Run a night on two sample agents, in a scratch folder. It needs no key."""
    from consolidation.api import review
    from consolidation.serving.children import interrupted_by_signals
    from consolidation.serving.demo import set_up

    options = {"engine": engine, "model": model, "base_url": base_url, "command": command}
    made = set_up(folder, {**options, "max_cost": max_cost})
    if not as_json:
        say(f"Copied the notes, transcripts and project of two agents to {made.folder}")
        say("Running the nightly Prefect flow on them, with a temporary server of its own.")
    with interrupted_by_signals(), console(stderr=True).status("This takes about half a minute"):
        summary = made.run_flow()
    found = {scope.name: review.inbox(scope) for scope in made.scopes}
    if as_json:
        changes = [c.as_json() | {"scope": name} for name, own in found.items() for c in own]
        print_json(summary | {"folder": made.folder, "program": made.program, "changes": changes})
    else:
        results = {result["scope"]: result for result in summary["results"]}
        said: set[str] = set()
        for name, own in found.items():
            _print_scope(results[name], own)
            for remark in results[name]["remarks"]:
                if remark not in said:
                    said.add(remark)
                    say(remark, "yellow")
        _print_next(made, summary["run"], found)
    left = [r for r in summary["results"] if r["ending"] in ("failed", "unfinished")]
    for result in left:
        complain(f"{result['scope']}: {result['cause']}")
    raise Exit(1 if left else 0)


def _print_scope(result: dict[str, Any], changes: list["Change"]) -> None:
    """Corrections in full; what is rendered from the notes in a line or two."""
    counts = f"{counted(result['sessions'], 'session')} read, {counted(len(changes), 'change')}"
    say()
    console().rule(f"{result['scope']}: {counts} proposed", align="left")
    for change in changes:
        if change.kind not in _BRIEF:
            say()
            print_card(change)
    if brief := [change for change in changes if change.kind in ("repair", "inject")]:
        say()
        print_list(brief, status=False)
    if pages := [change.edits[0].path for change in changes if change.kind == "page"]:
        say(f"\n{counted(len(pages), 'wiki page')}: {', '.join(pages)}")


def _print_next(made: "Demo", run: str, found: dict[str, list["Change"]]) -> None:
    say()
    console().rule("No note has been changed yet", align="left")
    first = next(((name, own[0]) for name, own in found.items() if own), None)
    steps = [("See how the notes stand", "status")]
    if first:
        name, change = first
        steps = [
            ("Review them one at a time", f"review --scope {name}"),
            ("Review them in the browser", "review --web"),
            ("Apply the first", f"apply {change.id} --scope {name}"),
            ("Apply them all", "apply --all --all-scopes"),
            ("Take it all back", f"undo --run {run} --all-scopes"),
        ]
    for purpose, words in steps:
        say(f"{purpose}:", "dim")
        say(f"  {made.program} {words}", "bold")
    say("\nFor your own agent's notes, start with `dream init`.")
