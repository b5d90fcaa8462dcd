"""`dream export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from consolidation.cli.app import READ, Json, Memory, ScopeName, app, chosen_scope
from consolidation.cli.output import print_json, say
from consolidation.tally import counted


@app.command(rich_help_panel=READ)
def export(
    folder: Annotated[Path, typer.Argument(help="Where to write the files.")] = Path(
        "dream-export"
    ),
    form: Annotated[
        Literal["parquet", "json"], typer.Option("--format", help="The files' format.")
    ] = "parquet",
    events: Annotated[bool, typer.Option("--events", help="Add the stored transcripts.")] = False,
    memory: Memory = None,
    scope: ScopeName = None,
    as_json: Json = False,
) -> None:
    """Write the notes, their evidence and the changes as Parquet or JSON, a file for each table."""
    from consolidation.api import export as api

    written = api.export(chosen_scope(memory, scope), folder, form, events=events)
    if as_json:
        print_json([{"path": file, "rows": rows} for file, rows in written.items()])
        return
    for file, rows in written.items():
        say(f"{file}: {counted(rows, 'row')}")
