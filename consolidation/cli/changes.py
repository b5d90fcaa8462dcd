"""`dream changes`, `show`, `apply`, `reject` and `undo`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from consolidation.cli.app import REVIEW, AllScopes, Json, Memory, ScopeName, app, chosen_scopes
from consolidation.cli.cards import print_card, print_list
from consolidation.cli.output import command_for, complain, print_json, progress_bars, say
from consolidation.errors import UsageError
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.api.review import Outcome
    from consolidation.changes.model import Change
    from consolidation.scope import Scope

Ids = Annotated[list[str] | None, typer.Argument(help="Ids, or their starts.", metavar="ID...")]
Kinds = Annotated[
    list[str] | None,
    typer.Option(
        "--kind", help="Only this kind, such as rewrite or flag. Repeats.", metavar="KIND"
    ),
]


def _json(scope: "Scope", changes: Iterable["Change"]) -> list[dict[str, object]]:
    return [change.as_json() | {"scope": scope.label} for change in changes]


@app.command(rich_help_panel=REVIEW)
def changes(
    memory: Memory = None,
    scope: ScopeName = None,
    status: Annotated[
        Literal["proposed", "applied", "rejected", "undone", "conflict", "superseded"] | None,
        typer.Option(help="Only these. Otherwise all, and with --patch the proposed ones."),
    ] = None,
    run: Annotated[str | None, typer.Option(help="Only those of this run.")] = None,
    patch: Annotated[
        bool,
        typer.Option("--patch", help="Print a patch for the repository, or the memory folder."),
    ] = False,
    with_secrets: Annotated[
        bool, typer.Option("--with-secrets", help="Let the patch show lines that hold a secret.")
    ] = False,
    kind: Kinds = None,
    all_scopes: AllScopes = False,
    as_json: Json = False,
) -> None:
    """List the changes, riskiest first."""
    from consolidation.api import review
    from consolidation.changes.model import Status

    if patch and (as_json or all_scopes):
        raise UsageError("--patch is for one scope, and cannot be combined with --json.")
    wanted = [Status(status)] if status else [Status.PROPOSED] if patch else []
    scopes = chosen_scopes(memory, scope, all_scopes)
    if run:
        review.visited(scopes, run)  # A mistyped run must not look like one without changes.
    found = [(s, _of_kind(review.list_changes(s, wanted, run=run), kind)) for s in scopes]
    if patch:
        return _print_patch(*found[0], with_secrets)
    if as_json:
        return print_json([item for pair in found for item in _json(*pair)])
    shown = [(s, [c for c in listed if status or c.status != "superseded"]) for s, listed in found]
    for chosen, listed in shown:
        if listed and all_scopes:
            say(chosen.label, "bold underline")
        print_list(sorted(review.riskiest_first(listed), key=lambda c: c.status != "proposed"))
    first = next((chosen for chosen, listed in shown if listed), None)
    say(f"\nRead one: {command_for(first, 'show ID')}" if first else "No changes.")
    return None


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


def _of_kind(listed: list["Change"], kinds: list[str] | None) -> list["Change"]:
    from consolidation.changes.model import Kind

    if unknown := set(kinds or ()) - set(Kind):
        raise UsageError(f"There is no kind {min(unknown)!r}. Choose from {', '.join(Kind)}.")
    return [change for change in listed if not kinds or change.kind in kinds]


def _pending(scope: "Scope", kinds: list[str] | None, run: str | None = None) -> list[str]:
    from consolidation.api import review
    from consolidation.changes.model import Status

    return [c.id for c in _of_kind(review.list_changes(scope, [Status.PROPOSED], run=run), kinds)]


def require_this_checkout(scope: "Scope", ids: list[str]) -> None:
    """Refuse changes that would edit an instruction file in another worktree."""
    from consolidation.api import review
    from consolidation.api.patch import other_checkout

    if other := other_checkout(scope, review.find(scope, ids), Path.cwd()):
        raise UsageError(
            f"That would edit an instruction file of {other}, and you are in another worktree. "
            f"To edit this one, run `{command_for(scope, 'changes --patch')} | git apply` at its "
            f"top. To edit that one, run this command there."
        )


@app.command(rich_help_panel=REVIEW)
def show(
    ids: Ids = None,
    memory: Memory = None,
    scope: ScopeName = None,
    all_scopes: AllScopes = False,
    as_json: Json = False,
) -> None:
    """Show changes with their reason, diff and evidence."""
    from consolidation.api import review

    owned = review.owners(chosen_scopes(memory, scope, all_scopes), _required(ids))
    found = [(chosen, review.find(chosen, own)) for chosen, own in owned]
    if as_json:
        print_json([item for pair in found for item in _json(*pair)])
        return
    for number, change in enumerate(change for _, listed in found for change in listed):
        if number:
            say()
        print_card(change)


@app.command(rich_help_panel=REVIEW)
def apply(
    ids: Ids = None,
    everything: Annotated[bool, typer.Option("--all", help="Every pending change.")] = False,
    kind: Kinds = None,
    memory: Memory = None,
    scope: ScopeName = None,
    all_scopes: AllScopes = False,
    as_json: Json = False,
) -> None:
    """Write changes to the notes. To apply a flag accepts its doubt and edits nothing."""
    from consolidation.api import review

    if bool(ids) == bool(everything or kind):
        raise UsageError("Give the ids of changes, --kind or --all. `dream changes` lists them.")
    scopes = chosen_scopes(memory, scope, all_scopes)
    owned = review.owners(scopes, ids) if ids else [(s, _pending(s, kind)) for s in scopes]
    for chosen, own in owned:
        require_this_checkout(chosen, own)
    with progress_bars() as bar:
        if ids or kind:
            outcomes = [(s, review.apply(s, own, bar)) for s, own in owned]
        else:
            outcomes = [(s, review.apply_all(s, bar)) for s in scopes]
    _conclude("applied", outcomes, as_json)


@app.command(rich_help_panel=REVIEW)
def reject(
    ids: Ids = None,
    run: Annotated[str | None, typer.Option(help="All that is pending from this run.")] = None,
    kind: Kinds = None,
    memory: Memory = None,
    scope: ScopeName = None,
    all_scopes: AllScopes = False,
    as_json: Json = False,
) -> None:
    """Decline changes. They come back only with evidence of a new kind."""
    from consolidation.api import review

    _require_one(ids, run or (kind and kind[0]) or None)
    scopes = chosen_scopes(memory, scope, all_scopes)
    if run or kind:
        scopes = review.visited(scopes, run) if run else scopes
        outcomes = [(s, review.reject(s, _pending(s, kind, run))) for s in scopes]
    else:
        outcomes = [(s, review.reject(s, own)) for s, own in review.owners(scopes, ids or ())]
    _conclude("rejected", outcomes, as_json)


@app.command(rich_help_panel=REVIEW)
def undo(
    ids: Ids = None,
    run: Annotated[str | None, typer.Option(help="All that this run applied.")] = None,
    memory: Memory = None,
    scope: ScopeName = None,
    all_scopes: AllScopes = False,
    as_json: Json = False,
) -> None:
    """Take back changes, or a whole run. Other edits to the files stay."""
    from consolidation.api import review

    _require_one(ids, run)
    scopes = chosen_scopes(memory, scope, all_scopes)
    with progress_bars() as bar:
        if run:
            outcomes = [(s, review.undo_run(s, run, bar)) for s in review.visited(scopes, run)]
        else:
            outcomes = [(s, review.undo(s, own)) for s, own in review.owners(scopes, ids or ())]
    _conclude("undone", outcomes, as_json)


def _require_one(ids: list[str] | None, run: str | None) -> None:
    if bool(ids) == bool(run):
        raise UsageError("Give the ids of changes, or --run RUN. `dream changes` lists them.")


def _required(ids: list[str] | None) -> list[str]:
    if not ids:
        raise UsageError("Give the ids of changes. `dream changes` lists them.")
    return ids


def _conclude(verb: str, outcomes: list[tuple["Scope", "Outcome"]], as_json: bool) -> None:
    if as_json:
        print_json([item for s, o in outcomes for item in _json(s, o.done + o.failed)])
    else:
        for line in _lines(verb, outcomes):
            say(line)
    failed = [change for _, outcome in outcomes for change in outcome.failed]
    for change in failed:
        complain(f"{change.id} was not {verb}. {change.remark}")
    raise typer.Exit(1 if failed else 0)


def _lines(verb: str, outcomes: list[tuple["Scope", "Outcome"]]) -> Iterator[str]:
    for scope, outcome in outcomes:
        if not outcome.done:
            continue
        place = f" in {scope.label}" if len(outcomes) > 1 else ""
        did = "Undid" if verb == "undone" else verb.capitalize()
        yield f"{did} {counted(len(outcome.done), 'change')}{place}."
        if verb == "applied" and (flags := sum(c.kind == "flag" for c in outcome.done)):
            yield (
                f"Kept {counted(flags, 'doubt')}. A flag corrects nothing, and its note may leave "
                "the injected list until you edit it."
            )
        if verb == "applied" and len(outcome.done) <= 5:
            ids = " ".join(change.id for change in outcome.done)
            yield f"To take it back: {command_for(scope, f'undo {ids}')}"
        elif verb == "applied":
            for run in dict.fromkeys(change.applied_run for change in reversed(outcome.done)):
                yield f"To take the run back: {command_for(scope, f'undo --run {run}')}"
    if not any(outcome.done or outcome.failed for _, outcome in outcomes):
        yield "Nothing to do."
