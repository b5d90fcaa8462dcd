"""`dream forget`."""

from typing import TYPE_CHECKING, Annotated

import typer

from consolidation.cli.app import CURATE, Json, Memory, ScopeName, Transcripts, app, chosen_scope
from consolidation.cli.cards import diff_lines
from consolidation.cli.output import confirmed, console, print_json, progress_bars, say
from consolidation.errors import DreamError
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.api.forget import Forgetting
    from consolidation.scope import Scope

_LISTED = 20


@app.command(rich_help_panel=CURATE)
def forget(
    text: Annotated[
        str | None, typer.Option(help="These words, and each claim that holds them.")
    ] = None,
    session: Annotated[
        str | None, typer.Option(help="A session, and the notes added from it alone.", metavar="ID")
    ] = None,
    note: Annotated[
        str | None, typer.Option(help="A note and its history.", metavar="PATH")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="The whole scope: every note, page and event.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    memory: Memory = None,
    scope: ScopeName = None,
    transcripts: Transcripts = None,
    as_json: Json = False,
) -> None:
    """Erase something for good, from the notes and from all that dream stores."""
    from consolidation.api import forget as api

    chosen = chosen_scope(memory, scope, transcripts)
    with progress_bars() as progress:
        found = api.plan_forgetting(
            chosen, text=text, session=session, note=note, everything=everything, progress=progress
        )
    if not as_json:
        _preview(found)
    agreed = yes or (not as_json and confirmed("Forget this? It cannot be undone."))
    if agreed:
        with progress_bars() as progress:
            api.forget(chosen, found, progress)
    if as_json:
        print_json(found.as_json() | {"forgotten": agreed})
    elif agreed:
        _conclude(chosen, found)
    if not agreed:
        raise DreamError("Nothing was forgotten. Answer y, or give --yes.")


def _preview(found: "Forgetting") -> None:
    files = found.as_json()["notes"]
    if found.resumed:
        say("This finishes a `dream forget` that was interrupted.")
    if _is_nowhere(found):
        say("No note, stored event or logged change holds that. Check the spelling.", "yellow")
        say("Forgetting it only keeps it out of what is ingested later.")
        return
    if found.everything:
        _print_files(files)
    elif files:
        console().print(*diff_lines(found.diff), "", sep="\n")
    sessions = f" of {counted(len(found.sessions), 'session')}" if found.sessions else ""
    say(
        f"This reaches {counted(len(files), 'memory file')}, "
        f"{counted(found.events, 'stored event')}{sessions} and "
        f"{counted(found.changes, 'logged change')}.",
        "bold",
    )
    say("It also goes from pages, summaries, kept model answers, the search index and backups.")


def _is_nowhere(found: "Forgetting") -> bool:
    stored = found.sessions or found.events or found.changes
    return not (found.everything or found.resumed or found.diff or stored)


def _conclude(scope: "Scope", found: "Forgetting") -> None:
    if _is_nowhere(found):
        say("Nothing was erased. No later ingest will store it.", "bold")
    else:
        say("Forgotten. No later ingest will bring it back.", "bold")
    if found.remaining:
        say("\nThese are not dream's to change, and still hold it or cannot be read:", "yellow")
        for path in found.remaining:
            say(f"  {path} -> {path.readlink()}" if path.is_symlink() else f"  {path}")
    for warning in found.warnings:
        say(f"\n{warning}", "yellow")
    if any((folder / ".git").exists() for folder in (scope.root, *scope.root.parents)):
        say("\nThe notes lie in a git repository, whose history may still hold it.", "yellow")


def _print_files(files: list[str]) -> None:
    for file in files[:_LISTED]:
        say(f"  {file}")
    if len(files) > _LISTED:
        say(f"  ... and {len(files) - _LISTED} more; --json lists them.")
