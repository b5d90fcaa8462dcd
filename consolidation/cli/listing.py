"""`dream injected`, `pin`, `unpin` and `prune`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from consolidation.cli.app import Json, Memory, ScopeName, app, chosen_scope
from consolidation.cli.cards import print_list
from consolidation.cli.output import command_for, print_json, say
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.api.listing import Pinning
    from consolidation.scope import Scope

NoteName = Annotated[str, Argument(help="Name a note by its path, id or name.")]


@app.command()
def injected(memory: Memory = None, scope: ScopeName = None, as_json: Json = False) -> None:
    """Show why each note is in the list that sessions load, or is not."""
    from consolidation.api import listing

    found = listing.injected(chosen_scope(memory, scope))
    if as_json:
        return print_json(asdict(found))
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
