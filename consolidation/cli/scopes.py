"""`dream reconnect` and `dream remove`."""

from typing import Annotated

from typer import Argument, Option

from consolidation.cli.app import Json, Memory, ScopeName, Yes, app, chosen_scope
from consolidation.cli.output import confirmed, print_json, say
from consolidation.errors import DreamError, UsageError

StoreName = Annotated[
    str | None, Argument(metavar="[STORE]", help="Name a store that `dream doctor` lists.")
]


@app.command()
def reconnect(
    store: StoreName = None,
    new: Annotated[bool, Option("--new", help="Start with an empty store instead.")] = False,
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


@app.command()
def remove(
    store: StoreName = None,
    yes: Yes = False,
    memory: Memory = None,
    scope: ScopeName = None,
    as_json: Json = False,
) -> None:
    """Delete a scope's store, or one that no scope has. Your notes stay."""
    from consolidation.api import scopes as api

    if store and (memory or scope):
        raise UsageError("Give a store or a scope, not both.")
    chosen = None if store else chosen_scope(memory, scope)
    folder = api.state_folder(chosen) if chosen else api.store_named(store or "")
    if not as_json:
        say(f"This deletes {folder}: the stored and recorded transcripts, the history of changes,")
        say("and the record of what was rejected or forgotten. The memory folder stays as it is.")
    agreed = yes or (not as_json and confirmed("Remove it?"))
    if agreed:
        api.remove_state(folder)
    if as_json:
        print_json({"store": folder, "removed": agreed})
    if not agreed:
        raise DreamError("Nothing was removed. Answer y, or give --yes.")
    if not as_json:
        say("Removed.", "bold")
        if chosen and chosen.name:
            say(f"Take {chosen.name} out of {chosen.config}, or its next night starts afresh.")
