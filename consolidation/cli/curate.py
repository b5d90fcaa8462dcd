"""`dream injected`, `pin`, `unpin`, `prune` and `forget`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from consolidation.cli.app import Json, Memory, ScopeName, Transcripts, Yes, app, chosen_scope
from consolidation.cli.cards import diff_lines, print_list
from consolidation.cli.output import (
    IN_JSON,
    command_for,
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
    from consolidation.api.listing import Pinning
    from consolidation.scope import Scope

NoteName = Annotated[str, Argument(help="Name a note by its path, id or name.")]


@app.command()
def injected(memory: Memory = None, scope: ScopeName = None, as_json: Json = False) -> None:
    """Show why each note is in the list that sessions load, or is not."""
    from consolidation.api import listing

    found = listing.injected(chosen_scope(memory, scope))
    if as_json:
        return print_json(found)
    if not found.path:
        return say("This memory has no injected list: its host loads the files themselves.")
    say(f"{found.path}: {found.tokens:,} of {found.budget:,} tokens.", "bold")
    if found.overflow:
        unseen = counted(len(found.overflow.splitlines()), "line")
        say(f"The host does not load its last {unseen}.", "yellow")
    for heading, entries in (("In the list", found.entries), ("Not in it", found.kept_out)):
        if entries:
            say(f"\n{heading}:", "bold")
        for entry in entries:
            say(f"{entry.score:7.1f}  {entry.note or entry.title}: {entry.reason}")
    return None


@app.command()
def pin(
    note: NoteName, memory: Memory = None, scope: ScopeName = None, as_json: Json = False
) -> None:
    """Keep a note in the injected list, ahead of all others."""
    from consolidation.api import listing

    chosen = chosen_scope(memory, scope)
    _print_pinning(chosen, "Pinned", listing.pin(chosen, note), as_json)


@app.command()
def unpin(
    note: NoteName, memory: Memory = None, scope: ScopeName = None, as_json: Json = False
) -> None:
    """Let a pinned note be ranked like any other."""
    from consolidation.api import listing

    chosen = chosen_scope(memory, scope)
    _print_pinning(chosen, "Unpinned", listing.unpin(chosen, note), as_json)


def _print_pinning(scope: "Scope", verb: str, done: "Pinning", as_json: bool) -> None:
    if as_json:
        print_json({"notes": done.notes, "changes": [c.as_json() for c in done.changes]})
        return
    say(f"{verb} {done.notes[0] if len(done.notes) == 1 else counted(len(done.notes), 'note')}.")
    for change in done.changes:
        say(f"Bring the list up to date: {command_for(scope, f'apply {change.id}')}", "bold")


@app.command()
def prune(
    unused_days: Annotated[
        int, Option(metavar="N", min=1, help="Look back N days from the newest session.")
    ],
    memory: Memory = None,
    scope: ScopeName = None,
    as_json: Json = False,
) -> None:
    """Propose to retire notes that no session has read or confirmed for a long time."""
    from consolidation.api import listing

    chosen = chosen_scope(memory, scope)
    proposed = listing.prune(chosen, unused_days)
    if as_json:
        print_json([change.as_json() for change in proposed])
    elif proposed:
        print_list(proposed)
        say(f"\nProposed {counted(len(proposed), 'retirement')}. No file has changed.")
        say(f"Review them: {command_for(chosen, 'review')}", "bold")
        for run in dict.fromkeys(change.run for change in proposed):
            say(f"Or keep the notes: {command_for(chosen, f'reject --run {run}')}")
    else:
        say(
            f"Nothing to retire: the sessions read so far show no note unused for "
            f"{counted(unused_days, 'day')}. Pinned notes and the user's rules always stay."
        )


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
