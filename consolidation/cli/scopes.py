"""`dream reconnect` and `dream remove`."""

from typing import Annotated

import typer

from consolidation.cli.app import CURATE, SET_UP, Json, Memory, ScopeName, app, chosen_scope
from consolidation.cli.output import confirmed, print_json, say
from consolidation.errors import DreamError, UsageError

StoreName = Annotated[
    str | None, typer.Argument(help="A store that `dream doctor` lists.", metavar="[STORE]")
]


@app.command(rich_help_panel=SET_UP)
def reconnect(
    store: StoreName = None,
    new: Annotated[bool, typer.Option("--new", help="Start with an empty store instead.")] = False,
    memory: Memory = None,
    scope: ScopeName = None,
    as_json: Json = False,
) -> None:
    """Give a memory that has moved the store that it had before."""
    from consolidation.api import scopes as api

    if bool(store) == new:
        raise UsageError("Give either a store that `dream doctor` lists, or --new.")
    chosen = chosen_scope(memory, scope)
    api.reconnect(chosen, store)
    if as_json:
        print_json({"scope": chosen.label, "store": chosen.state})
    else:
        say(f"{chosen.label} has {'an empty store' if new else 'its store again'}.", "bold")


@app.command(rich_help_panel=CURATE)
def remove(
    store: StoreName = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    memory: Memory = None,
    scope: ScopeName = None,
    as_json: Json = False,
) -> None:
    """Delete all that dream holds for a scope, or a lost store, and none of your notes."""
    from consolidation.api import scopes as api
    from consolidation.store.database import has_store

    if store and (memory or scope):
        raise UsageError("Give a store or a scope, not both.")
    chosen = None if store else chosen_scope(memory, scope)
    if chosen:
        has_store(chosen)
    folder = chosen.state if chosen else api.store_named(store or "")
    if not as_json:
        say(f"This deletes {folder}: the stored and recorded transcripts, the history of changes,")
        say("and the record of what was rejected or forgotten. The memory folder stays as it is.")
    agreed = yes or (not as_json and confirmed("Remove it? It cannot be undone."))
    if agreed:
        api.remove_store(folder)
    if as_json:
        print_json({"store": folder, "removed": agreed})
    if not agreed:
        raise DreamError("Nothing was removed. Answer y, or give --yes.")
    if not as_json:
        say("Removed.", "bold")
        if chosen and chosen.name:
            say(f"Take {chosen.name} out of {chosen.config}, or its next night starts afresh.")
