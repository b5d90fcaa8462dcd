"""`dream forget`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from consolidation.cli.app import Json, Memory, ScopeName, Transcripts, Yes, app, chosen_scope
from consolidation.cli.cards import diff_lines
from consolidation.cli.output import (
    IN_JSON,
    confirmed,
    console,
    print_json,
    progress_bars,
    say,
    say_first,
)
from consolidation.errors import DreamError
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.api.forgetting.journal import Forgetting
    from consolidation.scope import Scope


@app.command()
def forget(
    text: Annotated[
        str | None, Option(metavar="WORDS", help="Erase these words, and each claim that has them.")
    ] = None,
    session: Annotated[
        str | None, Option(metavar="ID", help="Erase a session, and the notes added from it alone.")
    ] = None,
    note: Annotated[
        str | None, Option(metavar="PATH", help="Erase a note and its history.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="Erase every note, page and event.")] = False,
    yes: Yes = False,
    memory: Memory = None,
    scope: ScopeName = None,
    transcripts: Transcripts = None,
    as_json: Json = False,
) -> None:
    """Erase something for good, from the notes and from all that dream stores."""
    from consolidation.api.forgetting.erasure import forget
    from consolidation.api.forgetting.plan import plan_forgetting

    chosen = chosen_scope(memory, scope, transcripts)
    with progress_bars() as progress:
        plan = plan_forgetting(
            chosen, text=text, session=session, note=note, everything=everything, progress=progress
        )
    if not as_json:
        _print_plan(plan)
    if agreed := yes or (not as_json and confirmed("Forget this?")):
        with progress_bars() as progress:
            forget(chosen, plan, progress)
    if as_json:
        print_json(plan.as_json() | {"forgotten": agreed})
    elif agreed:
        _print_result(chosen, plan)
    if not agreed:
        raise DreamError("Nothing was forgotten. Answer y, or give --yes.")


def _is_nowhere(plan: "Forgetting") -> bool:
    stored = plan.sessions or plan.events or plan.changes
    return not (plan.everything or plan.resumed or plan.diff or stored)


def _print_plan(plan: "Forgetting") -> None:
    files = plan.as_json()["notes"]
    if plan.resumed:
        say("This finishes a `dream forget` that was interrupted.")
    if _is_nowhere(plan):
        say("No note, stored event or logged change holds that. Check the spelling.", "yellow")
        say("Forgetting it only keeps it out of what is ingested later.")
        return
    if plan.everything:
        say_first(20, files, indent=2, hint=IN_JSON)
    elif files:
        console().print(*diff_lines(plan.diff), "", sep="\n")
    events, changes = counted(plan.events, "stored event"), counted(plan.changes, "logged change")
    if plan.sessions:
        events += f" of {counted(len(plan.sessions), 'session')}"
    say(f"This reaches {counted(len(files), 'memory file')}, {events} and {changes}.", "bold")
    say("It also goes from pages, summaries, kept model answers, the search index and backups.")


def _print_result(scope: "Scope", plan: "Forgetting") -> None:
    if _is_nowhere(plan):
        say("Nothing was erased. No later ingest will store it.", "bold")
    else:
        say("Forgotten. No later ingest will bring it back.", "bold")
    if plan.remaining:
        say("\nThese are not dream's to change, and still hold it or cannot be read:", "yellow")
    for path in plan.remaining:
        say(f"  {path} -> {path.readlink()}" if path.is_symlink() else f"  {path}")
    for warning in plan.warnings:
        say(f"\n{warning}", "yellow")
    if any((folder / ".git").exists() for folder in (scope.root, *scope.root.parents)):
        say("\nThe notes lie in a git repository, whose history may still hold it.", "yellow")
