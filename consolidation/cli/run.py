"""`dream run`."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from consolidation.cli.app import (
    NIGHT,
    AllScopes,
    Json,
    Memory,
    ScopeName,
    Transcripts,
    app,
    chosen_scope,
)
from consolidation.cli.output import print_json, progress_bars
from consolidation.cli.summary import print_summary
from consolidation.cli.totals import print_totals
from consolidation.errors import UsageError
from consolidation.focus import STAGES, Focus
from consolidation.gc_tuning import collect_rarely

_MODEL, _PART = "Model engines", "Part of a night"

Engine = Annotated[
    Literal["offline", "claude", "openai", "command"] | None,
    typer.Option(help="Who judges. The default, offline, needs no key and sends nothing."),
]
Model = Annotated[
    str | None, typer.Option(help="The model.", metavar="NAME", rich_help_panel=_MODEL)
]
BaseUrl = Annotated[
    str | None, typer.Option(help="The model server.", metavar="URL", rich_help_panel=_MODEL)
]
Command = Annotated[
    str | None,
    typer.Option(
        help="claude-code, codex, or another program for the command engine.",
        metavar="LINE",
        rich_help_panel=_MODEL,
    ),
]
MaxCost = Annotated[
    float | None,
    typer.Option(help="Stop before spending more.", metavar="DOLLARS", rich_help_panel=_MODEL),
]


@app.command(rich_help_panel=NIGHT)
def run(
    memory: Memory = None,
    scope: ScopeName = None,
    all_scopes: AllScopes = False,
    transcripts: Transcripts = None,
    apply: Annotated[
        Literal["none", "safe", "all"] | None,
        typer.Option(
            help="none (the default) writes nothing; safe applies pages, list and repairs."
        ),
    ] = None,
    budget: Annotated[
        int | None, typer.Option(help="The size of the injected list.", metavar="TOKENS")
    ] = None,
    engine: Engine = None,
    model: Model = None,
    learn_model: Annotated[
        str | None,
        typer.Option(help="The model that reads sessions.", metavar="NAME", rich_help_panel=_MODEL),
    ] = None,
    base_url: BaseUrl = None,
    command: Command = None,
    context_tokens: Annotated[
        int | None,
        typer.Option(help="The model's context size.", metavar="TOKENS", rich_help_panel=_MODEL),
    ] = None,
    max_cost: MaxCost = None,
    batch: Annotated[
        bool, typer.Option("--batch", help="Half the price, slower.", rich_help_panel=_MODEL)
    ] = False,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Estimate the cost; send nothing.", rich_help_panel=_MODEL),
    ] = False,
    dump: Annotated[
        Path | None,
        typer.Option(
            help="A dry run that writes each request here.",
            metavar="FOLDER",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    since: Annotated[
        datetime | None,
        typer.Option(
            help="Skip older sessions.", formats=["%Y-%m-%d"], metavar="DATE", rich_help_panel=_PART
        ),
    ] = None,
    stage: Annotated[
        list[str] | None,
        typer.Option(
            help=f"Of {', '.join(STAGES)}. Repeats.", metavar="NAME", rich_help_panel=_PART
        ),
    ] = None,
    note: Annotated[
        str | None,
        typer.Option(help="Check only this note.", metavar="PATH", rich_help_panel=_PART),
    ] = None,
    again: Annotated[
        bool,
        typer.Option("--again", help="Judge although nothing changed.", rich_help_panel=_PART),
    ] = False,
    as_json: Json = False,
) -> None:
    """Check the notes against the project and its sessions, and propose changes."""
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
        if memory or scope or transcripts or note:
            raise UsageError(
                "--all-scopes cannot be combined with --memory, --scope, --transcripts or --note."
            )
        raise typer.Exit(_run_everywhere(flags, focus, as_json))
    chosen = chosen_scope(memory, scope, transcripts).with_options(**flags)
    with progress_bars() as progress:
        report = night.run(chosen, focus, progress)
    if as_json:
        print_json(report.as_json())
    else:
        print_summary(chosen, report)
    raise typer.Exit(1 if report.unfinished else 0)


def _run_everywhere(flags: Mapping[str, object], focus: Focus, as_json: bool) -> int:
    """Run every scope, print the outcome, and return the exit status."""
    from consolidation.api.all_scopes import run_all
    from consolidation.config import load_config

    with progress_bars() as progress:
        night = run_all(load_config(), flags, focus, progress)
    if as_json:
        print_json(night.as_json())
    else:
        print_totals(night)
    return int(not all(outcome.is_done for outcome in night.outcomes))
