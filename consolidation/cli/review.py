"""`dream review`: decide on one change at a time, in the terminal or in the browser."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from consolidation.cli.app import REVIEW, AllScopes, Memory, ScopeName, app, chosen_scopes
from consolidation.cli.cards import print_card
from consolidation.cli.changes import require_this_checkout
from consolidation.cli.output import command_for, complain, console, plain, say
from consolidation.errors import DreamError, UsageError
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.api.passages import Passage
    from consolidation.api.review import Outcome
    from consolidation.changes.model import Change
    from consolidation.scope import Scope

_KEYS = "[a]ccept, [r]eject, [e]dit then accept, [s]kip, [q]uit"
_FLAG_KEYS = "[e]dit the note, [r]eject the doubt, [a]ccept the doubt, [s]kip, [q]uit"
_GENERATED_KEYS = "[a]ccept, accept all [g]enerated files, [r]eject, [s]kip, [q]uit"
_DIVIDER = "#dream: "


@app.command(rich_help_panel=REVIEW)
def review(
    memory: Memory = None,
    scope: ScopeName = None,
    all_scopes: AllScopes = False,
    web: Annotated[bool, typer.Option("--web", help="Open the review page instead.")] = False,
    port: Annotated[
        int, typer.Option(help="Of the review page. The default is any free one.", min=0, max=65535)
    ] = 0,
) -> None:
    """Go through the pending changes, riskiest first. Edits use $EDITOR."""
    if web:
        from consolidation.cli.web import serve_review_page

        return serve_review_page(memory, scope, port)
    from consolidation.api.review import inbox

    scopes = chosen_scopes(memory, scope, all_scopes)
    if not any(map(inbox, scopes)):
        return say("Nothing waits for review.")
    decided: Counter[str] = Counter()
    for chosen in scopes:
        if not _go_through(chosen, decided):
            break
    done = ", ".join(f"{count} {status}" for status, count in decided.items())
    return say(
        f"\nReviewed {counted(decided.total(), 'change')}: {done}."
        if done
        else "Nothing was decided."
    )


def _go_through(scope: "Scope", decided: Counter[str]) -> bool:
    """False if the person quits. The inbox is read anew each time, as a decision can alter it."""
    from consolidation.api import review as api

    passed: set[str] = set()
    unsaved: dict[str, str] = {}
    while waiting := [change for change in api.inbox(scope) if change.slot not in passed]:
        change = waiting[0]
        console().rule(plain(f"{len(waiting)} left in {scope.label}"), style="dim")
        generated = change.kind in ("page", "inject")
        print_card(change, command_for(scope, f"show {change.id}") if generated else "")
        key = _ask(change)
        if key == "q":
            return False
        try:
            if key in "ae":
                require_this_checkout(scope, [change.id])
            outcome = _edit(scope, change, unsaved) if key == "e" else _decide(scope, key, waiting)
        except DreamError as error:
            complain(str(error))
            continue
        for failed in outcome.failed:
            complain(f"{failed.id} was not applied. {failed.remark}")
        decided.update(str(done.status) for done in outcome.done)
        if not outcome.done:
            passed.add(change.slot)
    return True


def _ask(change: "Change") -> str:
    choices = _GENERATED_KEYS if change.derived else _KEYS if change.edits else _FLAG_KEYS
    while True:
        console().print(plain(f"\n{choices}: ", "bold"), end="")
        line = sys.stdin.readline()
        if not (line and sys.stdin.isatty()):  # No terminal has echoed a line end.
            say(line.strip())
        key = line.strip().lower()[:1] if line else "q"
        if key in re.findall(r"\[(\w)\]", choices):
            return key


def _decide(scope: "Scope", key: str, waiting: list["Change"]) -> "Outcome":
    from consolidation.api import review as api

    change = waiting[0]
    if key == "g":
        return api.apply(scope, [other.id for other in waiting if other.derived])
    decide = {"a": api.apply, "r": api.reject}.get(key)
    return decide(scope, [change.id]) if decide else api.Outcome()


def _edit(scope: "Scope", change: "Change", unsaved: dict[str, str]) -> "Outcome":
    """Edit and accept. Text that is refused is printed, and kept in `unsaved` for another try."""
    from consolidation.api.passages import passages

    if not (offered := passages(scope, change)):
        raise UsageError(f"{change.id} writes no text to edit. Accept or reject it.")
    typed = _in_editor(change, unsaved.get(change.id) or _form(offered))
    try:
        return _amend(scope, change, typed, len(offered), unsaved)
    except DreamError as error:
        kept = unsaved[change.id]
        raise UsageError(f"{error}\nYour text is kept for the next edit:\n{kept}") from None


def _amend(
    scope: "Scope", change: "Change", typed: str, count: int, unsaved: dict[str, str]
) -> "Outcome":
    """The editor opens again for a description or index line that cannot follow the text."""
    from consolidation.api.curate import amend
    from consolidation.api.summaries import SummaryError

    unsaved[change.id] = typed
    texts = _texts(typed, count)
    try:
        return amend(scope, change.id, texts)
    except SummaryError as error:
        say(error)
        asked = error.passages
    worded = _texts(_in_editor(change, _form(asked, "Check that it still holds")), len(asked))
    summaries = {passage.key: text for passage, text in zip(asked, worded, strict=True)}
    return amend(scope, change.id, texts, summaries)


def _form(passages: Sequence["Passage"], hint: str = "Edit the text below") -> str:
    return "".join(
        f"{_DIVIDER}{' '.join(p.place.split()).rstrip(',')}. {hint}, and keep this line.\n"
        f"{p.text}\n"
        for p in passages
    )


def _texts(form: str, count: int) -> list[str]:
    above, *texts = re.split(rf"^{_DIVIDER}.*\n?", form, flags=re.MULTILINE)
    if count == 1 and not texts and above.strip():
        return [above]
    if len(texts) != count or above.strip():
        raise UsageError(f"Nothing changed. Each text needs its {_DIVIDER}line above it.")
    return texts


def _in_editor(change: "Change", text: str) -> str:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"{change.id}.md")
        file.write_text(text, "utf-8")
        try:
            subprocess.run([*shlex.split(editor), str(file)], check=True)
            return file.read_text("utf-8-sig")
        except (OSError, ValueError, subprocess.CalledProcessError):
            raise UsageError(f"{editor} failed, so nothing changed. Check $EDITOR.") from None
