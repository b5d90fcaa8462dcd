"""`dream changes`, `show`, `apply`, `reject` and `undo`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from consolidation.cli.app import AllScopes, Json, Memory, ScopeName, app, chosen_scopes
from consolidation.cli.cards import print_card, print_list
from consolidation.cli.output import command_for, complain, print_json, progress_bars, say
from consolidation.errors import UsageError
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.api.review import ReviewOutcome
    from consolidation.changes.model import Change
    from consolidation.scope import Scope

Ids = Annotated[
    list[str] | None,
    Argument(metavar="ID...", help="Name changes by their ids. The start of an id is enough."),
]
Kinds = Annotated[
    list[str] | None,
    Option("--kind", metavar="KIND", help="Take only this kind, such as flag. It may be repeated."),
]
Run = Annotated[str | None, Option("--run", metavar="RUN", help="Take the changes of this run.")]


@app.command()
def changes(
    memory: Memory = None,
    scope: ScopeName = None,
    status: Annotated[
        Literal["proposed", "applied", "rejected", "undone", "conflict", "superseded"] | None,
        Option(help="List only these. The default is all, or with --patch the proposed ones."),
    ] = None,
    run: Run = None,
    patch: Annotated[
        bool, Option("--patch", help="Print a patch for the repository or the memory folder.")
    ] = False,
    with_secrets: Annotated[
        bool, Option("--with-secrets", help="Let the patch show lines that hold a secret.")
    ] = False,
    kind: Kinds = None,
    all_scopes: AllScopes = False,
    as_json: Json = False,
) -> None:
    """List the changes, riskiest first."""
    from consolidation.api import review

    if patch and (as_json or all_scopes):
        raise UsageError("--patch is for one scope, and cannot be combined with --json.")
    scopes = chosen_scopes(memory, scope, all_scopes)
    if run:
        review.scopes_of_run(scopes, run)  # A mistyped run must not look like one without changes.
    found = [(s, _select(s, status or ("proposed" if patch else None), kind, run)) for s in scopes]
    if patch:
        return _print_patch(*found[0], with_secrets)
    if as_json:
        return _print_as_json(found)
    shown = [(s, [c for c in listed if status or c.status != "superseded"]) for s, listed in found]
    for chosen, listed in shown:
        if listed and all_scopes:
            say(chosen.label, "bold underline")
        print_list(sorted(review.riskiest_first(listed), key=lambda c: c.status != "proposed"))
    first = next((chosen for chosen, listed in shown if listed), None)
    return say(f"\nRead one: {command_for(first, 'show ID')}" if first else "No changes.")


@app.command()
def show(
    ids: Ids = None,
    memory: Memory = None,
    scope: ScopeName = None,
    all_scopes: AllScopes = False,
    as_json: Json = False,
) -> None:
    """Show changes with their reason, diff and evidence."""
    from consolidation.api import review

    scopes = chosen_scopes(memory, scope, all_scopes)
    if not ids:
        raise UsageError("Give the ids of changes. `dream changes` lists them.")
    found = [(s, review.find(s, own)) for s, own in review.ids_by_scope(scopes, ids)]
    if as_json:
        _print_as_json(found)
        return
    for number, change in enumerate(change for _, listed in found for change in listed):
        if number:
            say()
        print_card(change)


@app.command()
def apply(
    ids: Ids = None,
    everything: Annotated[bool, Option("--all", help="Apply every pending change.")] = False,
    kind: Kinds = None,
    memory: Memory = None,
    scope: ScopeName = None,
    all_scopes: AllScopes = False,
    as_json: Json = False,
) -> None:
    """Write changes to the notes.

    Applying a flag accepts its doubt and edits nothing.
    """
    from consolidation.api import review

    if bool(ids) == bool(everything or kind):
        raise UsageError("Give the ids of changes, --kind or --all. `dream changes` lists them.")
    scopes = chosen_scopes(memory, scope, all_scopes)
    chosen = review.ids_by_scope(scopes, ids) if ids else [(s, _pending(s, kind)) for s in scopes]
    for one, own in chosen:
        require_this_checkout(one, own)
    with progress_bars() as bar:
        if ids or kind:
            outcomes = [(s, review.apply(s, own, bar)) for s, own in chosen]
        else:
            outcomes = [(s, review.apply_all(s, bar)) for s in scopes]
    _report("applied", outcomes, as_json)


@app.command()
def reject(
    ids: Ids = None,
    run: Run = None,
    kind: Kinds = None,
    memory: Memory = None,
    scope: ScopeName = None,
    all_scopes: AllScopes = False,
    as_json: Json = False,
) -> None:
    """Reject pending changes.

    They come back only with evidence of a new kind.
    """
    from consolidation.api import review

    _require_one_of(ids, run or kind)
    scopes = chosen_scopes(memory, scope, all_scopes)
    scopes = review.scopes_of_run(scopes, run) if run else scopes
    chosen = (
        review.ids_by_scope(scopes, ids) if ids else [(s, _pending(s, kind, run)) for s in scopes]
    )
    _report("rejected", [(s, review.reject(s, own)) for s, own in chosen], as_json)


@app.command()
def undo(
    ids: Ids = None,
    run: Run = None,
    memory: Memory = None,
    scope: ScopeName = None,
    all_scopes: AllScopes = False,
    as_json: Json = False,
) -> None:
    """Take back applied changes, or a whole run.

    Other edits to the same files stay.
    """
    from consolidation.api import review

    _require_one_of(ids, run)
    scopes = chosen_scopes(memory, scope, all_scopes)
    with progress_bars() as bar:
        if run:
            done = [(s, review.undo_run(s, run, bar)) for s in review.scopes_of_run(scopes, run)]
        else:
            done = [(s, review.undo(s, own)) for s, own in review.ids_by_scope(scopes, ids or ())]
    _report("undone", done, as_json)


def require_this_checkout(scope: "Scope", ids: list[str]) -> None:
    """Refuse changes that would edit an instruction file in another worktree."""
    from consolidation.api import patch, review

    if other := patch.other_checkout(scope, review.find(scope, ids), Path.cwd()):
        raise UsageError(
            f"That would edit an instruction file of {other}, and you are in another worktree. "
            f"To edit this one, run `{command_for(scope, 'changes --patch')} | git apply` at its "
            f"top. To edit that one, run this command there."
        )


def _require_one_of(ids: object, run: object) -> None:
    if bool(ids) == bool(run):
        raise UsageError("Give the ids of changes, or --run RUN. `dream changes` lists them.")


def _select(
    scope: "Scope", status: str | None, kinds: list[str] | None, run: str | None
) -> list["Change"]:
    from consolidation.api.review import list_changes
    from consolidation.changes.model import Kind, Status

    if unknown := set(kinds or ()) - set(Kind):
        raise UsageError(f"There is no kind {min(unknown)!r}. Choose from {', '.join(Kind)}.")
    listed = list_changes(scope, [Status(status)] if status else [], run=run)
    return [change for change in listed if not kinds or change.kind in kinds]


def _pending(scope: "Scope", kinds: list[str] | None, run: str | None = None) -> list[str]:
    return [change.id for change in _select(scope, "proposed", kinds, run)]


def _print_as_json(found: list[tuple["Scope", list["Change"]]]) -> None:
    print_json([c.as_json() | {"scope": scope.label} for scope, listed in found for c in listed])


def _print_patch(scope: "Scope", listed: list["Change"], with_secrets: bool) -> None:
    from consolidation.api.patch import patch, patch_folder

    folder = patch_folder(scope, listed, Path.cwd())
    text, left_out = patch(scope, listed, folder, secrets=with_secrets)
    if sys.stdout.isatty():
        say(text.decode("utf-8", "replace"))
    else:
        sys.stdout.buffer.write(text)
    for change in left_out:
        complain(f"{change.id} is not in the patch. {change.remark}")
    if left_out and folder != scope.root:
        complain(f"For a patch of the notes, run this in {scope.root}.")


def _report(verb: str, outcomes: list[tuple["Scope", "ReviewOutcome"]], as_json: bool) -> None:
    """Print what came of a decision, and exit with status 1 if any of it failed."""
    failed = [change for _, outcome in outcomes for change in outcome.failed]
    done = [(scope, outcome.done) for scope, outcome in outcomes if outcome.done]
    if as_json:
        _print_as_json([(scope, outcome.done + outcome.failed) for scope, outcome in outcomes])
    elif not (done or failed):
        say("Nothing to do.")
    else:
        for scope, own in done:
            did = "Undid" if verb == "undone" else verb.capitalize()
            place = f" in {scope.label}" if len(outcomes) > 1 else ""
            say(f"{did} {counted(len(own), 'change')}{place}.")
            if verb == "applied":
                _print_how_to_undo(scope, own)
    for change in failed:
        complain(f"{change.id} was not {verb}. {change.remark}")
    raise Exit(1 if failed else 0)


def _print_how_to_undo(scope: "Scope", applied: list["Change"]) -> None:
    if flags := sum(change.kind == "flag" for change in applied):
        say(
            f"Kept {counted(flags, 'doubt')}. A flag corrects nothing, and its note may leave "
            "the injected list until you edit it."
        )
    if len(applied) <= 5:
        ids = " ".join(change.id for change in applied)
        say(f"To take it back: {command_for(scope, f'undo {ids}')}")
    else:
        for run in dict.fromkeys(change.applied_run for change in reversed(applied)):
            say(f"To take the run back: {command_for(scope, f'undo --run {run}')}")
