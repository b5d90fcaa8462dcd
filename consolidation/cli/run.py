"""`dream run`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from typer import Exit, Option

from consolidation.cli.app import (
    AllScopes,
    BaseUrl,
    Command,
    Engine,
    Json,
    MaxCost,
    Memory,
    Model,
    ScopeName,
    Transcripts,
    app,
    chosen_scope,
    day_option,
)
from consolidation.cli.output import print_json, progress_bars
from consolidation.cli.summary import print_summary, print_totals
from consolidation.errors import UsageError
from consolidation.focus import STAGES, Focus
from consolidation.gc_tuning import collect_rarely


@app.command()
def run(
    memory: Memory = None,
    scope: ScopeName = None,
    all_scopes: AllScopes = False,
    transcripts: Transcripts = None,
    apply: Annotated[
        Literal["none", "safe", "all"] | None,
        Option(help="Apply these changes at once. Safe ones are repairs, the wiki and the list."),
    ] = None,
    budget: Annotated[
        int | None, Option(metavar="TOKENS", help="Fit the injected list to this size.")
    ] = None,
    engine: Engine = None,
    model: Model = None,
    learn_model: Annotated[
        str | None, Option(metavar="NAME", help="Read sessions with this model.")
    ] = None,
    base_url: BaseUrl = None,
    command: Command = None,
    context_tokens: Annotated[
        int | None, Option(metavar="TOKENS", help="Fit requests to a context of this size.")
    ] = None,
    max_cost: MaxCost = None,
    batch: Annotated[
        bool, Option("--batch", help="Send requests in batches, which are slower and cost half.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate the cost, and send nothing.")
    ] = False,
    dump: Annotated[
        Path | None, Option(metavar="FOLDER", help="Make a dry run, and write each request here.")
    ] = None,
    since: Annotated[datetime | None, day_option("Skip the sessions before this day.")] = None,
    stage: Annotated[
        list[str] | None,
        Option(metavar="NAME", help=f"Run only one of {', '.join(STAGES)}. It may be repeated."),
    ] = None,
    note: Annotated[str | None, Option(metavar="PATH", help="Check only this note.")] = None,
    again: Annotated[bool, Option("--again", help="Judge even if nothing has changed.")] = False,
    as_json: Json = False,
) -> None:
    """Check the notes against the project and its sessions, and propose changes.

    By default no note is written until you accept a change.
    """
    from consolidation.api import night

    flags = {
        "apply": apply,
        "budget": budget,
        "engine": engine,
        "model": model,
        "learn_model": learn_model,
        "base_url": base_url,
        "command": command,
        "context_tokens": context_tokens,
        "max_cost": max_cost,
        "batch": batch or None,
        "since": since and since.date(),
    }
    focus = Focus(tuple(stage or ()), note, again, dry_run or dump is not None, dump)
    collect_rarely()
    if all_scopes:
        from consolidation.api.all_scopes import run_all
        from consolidation.config import load_config

        if memory or scope or transcripts or note:
            others = "--memory, --scope, --transcripts or --note"
            raise UsageError(f"--all-scopes cannot be combined with {others}.")
        with progress_bars() as progress:
            totals = run_all(load_config(), flags, focus, progress)
        print_json(totals.as_json()) if as_json else print_totals(totals)
        raise Exit(0 if all(outcome.is_done for outcome in totals.outcomes) else 1)
    chosen = chosen_scope(memory, scope, transcripts).with_options(**flags)
    with progress_bars() as progress:
        report = night.run(chosen, focus, progress)
    print_json(report.as_json()) if as_json else print_summary(chosen, report)
    raise Exit(1 if report.unfinished else 0)
