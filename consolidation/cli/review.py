"""`dream review`: decide on one change at a time, in the terminal or in the browser."""

import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from consolidation.cli.app import (
    AllScopes,
    Memory,
    ScopeName,
    app,
    chosen_scopes,
    named_or_all_scopes,
)
from consolidation.cli.cards import print_card
from consolidation.cli.changes import require_this_checkout
from consolidation.cli.output import command_for, complain, console, plain, say
from consolidation.errors import DreamError, UsageError
from consolidation.tally import counted
from consolidation.text.decoding import decode
from consolidation.text.sentences import one_line

if TYPE_CHECKING:
    from consolidation.api.editing.editable import EditableText
    from consolidation.api.review import ReviewOutcome
    from consolidation.changes.model import Change
    from consolidation.scope import Scope

_KEYS = "[a]ccept, [r]eject, [e]dit then accept, [s]kip, [q]uit"
_FLAG_KEYS = "[e]dit the note, [r]eject the doubt, [a]ccept the doubt, [s]kip, [q]uit"
_GENERATED_KEYS = "[a]ccept, accept all [g]enerated files, [r]eject, [s]kip, [q]uit"
_DIVIDER = "#dream: "


@app.command()
def review(
    memory: Memory = None,
    scope: ScopeName = None,
    all_scopes: AllScopes = False,
    web: Annotated[bool, Option("--web", help="Open the review page instead.")] = False,
    port: Annotated[
        int,
        Option(
            "--port", metavar="PORT", min=0, max=65535, help="Serve it here. 0 takes a free port."
        ),
    ] = 0,
) -> None:
    """Accept, edit or reject each pending change, riskiest first.

    Edits open in $EDITOR.
    """
    from consolidation.api.review import inbox

    if web:
        return _serve_page(memory, scope, port)
    scopes = chosen_scopes(memory, scope, all_scopes)
    if not any(map(inbox, scopes)):
        return say("Nothing waits for review.")
    decided: Counter[str] = Counter()
    for chosen in scopes:
        if not _review_scope(chosen, decided):
            break
    if not decided:
        return say("Nothing was decided.")
    done = ", ".join(f"{count} {status}" for status, count in decided.items())
    return say(f"\nReviewed {counted(decided.total(), 'change')}: {done}.")


def _serve_page(memory: Path | None, name: str | None, port: int) -> None:
    import webbrowser

    from consolidation.config import load_config
    from consolidation.web.server import ReviewServer

    def scopes() -> Sequence["Scope"]:
        return named_or_all_scopes(memory, name) if memory or name else load_config().scopes

    named_or_all_scopes(memory, name)
    for number in (signal.SIGINT, signal.SIGTERM):  # A background job starts with SIGINT ignored.
        signal.signal(number, signal.default_int_handler)
    # Without a desktop, Python would start a text browser in this terminal.
    desktop = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    with suppress(KeyboardInterrupt), ReviewServer(scopes, port) as server:
        say(f"Review page: {server.url}")
        say("Press Ctrl-C to stop.", "dim")
        if desktop and sys.stdout.isatty():
            webbrowser.open(server.url)
        server.wait()


def _review_scope(scope: "Scope", decided: Counter[str]) -> bool:
    """Ask about each pending change, and return False if the person quits."""
    from consolidation.api.review import ReviewOutcome, apply, inbox, reject

    skipped: set[str] = set()
    unsaved: dict[str, str] = {}
    # The inbox is read again each time, since a decision can alter other changes.
    while pending := [change for change in inbox(scope) if change.slot not in skipped]:
        change, outcome = pending[0], ReviewOutcome()
        console().rule(plain(f"{len(pending)} left in {scope.label}"), style="dim")
        generated = change.kind in ("page", "inject")
        print_card(change, command_for(scope, f"show {change.id}") if generated else "")
        if (key := _ask_key(change)) == "q":
            return False
        try:
            if key in "ae":
                require_this_checkout(scope, [change.id])
            if key == "e":
                outcome = _edit(scope, change, unsaved)
            elif key == "g":
                outcome = apply(scope, [other.id for other in pending if other.derived])
            elif key != "s":
                outcome = apply(scope, [change.id]) if key == "a" else reject(scope, [change.id])
        except DreamError as error:
            complain(error)
            continue
        for failed in outcome.failed:
            complain(f"{failed.id} was not applied. {failed.remark}")
        decided.update(str(done.status) for done in outcome.done)
        if not outcome.done:
            skipped.add(change.slot)
    return True


def _ask_key(change: "Change") -> str:
    choices = _GENERATED_KEYS if change.derived else _KEYS if change.edits else _FLAG_KEYS
    while True:
        console().print(plain(f"\n{choices}: ", "bold"), end="")
        line = sys.stdin.readline()
        if not (line and sys.stdin.isatty()):  # No terminal has echoed a line end.
            say(line.strip())
        key = line.strip().lower()[:1] if line else "q"
        if key in re.findall(r"\[(\w)\]", choices):
            return key


def _edit(scope: "Scope", change: "Change", unsaved: dict[str, str]) -> "ReviewOutcome":
    """Edit and accept a change. Text that is refused is printed, and kept for another try."""
    from consolidation.api.editing.editable import editable_texts
    from consolidation.api.editing.edits import amend
    from consolidation.api.editing.summaries import SummaryError

    if not (offered := editable_texts(scope, change)):
        raise UsageError(f"{change.id} writes no text to edit. Accept or reject it.")
    form = unsaved.get(change.id) or _form(offered, "Edit the text below")
    typed = unsaved[change.id] = _in_editor(change, form)
    try:
        texts = _read_form(typed, len(offered))
        try:
            return amend(scope, change.id, texts)
        except SummaryError as error:  # The editor opens again for those summaries.
            say(error)
            keys = [passage.key for passage in error.passages]
            form = _form(error.passages, "Check that it still holds")
        summaries = _read_form(_in_editor(change, form), len(keys))
        return amend(scope, change.id, texts, dict(zip(keys, summaries, strict=True)))
    except DreamError as error:
        raise UsageError(f"{error}\nYour text is kept for the next edit:\n{typed}") from None


def _form(texts: Sequence["EditableText"], hint: str) -> str:
    return "".join(
        f"{_DIVIDER}{one_line(one.place).rstrip(',')}. {hint}, and keep this line.\n{one.text}\n"
        for one in texts
    )


def _read_form(form: str, count: int) -> list[str]:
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
            return decode(file.read_bytes()).text
        except (OSError, ValueError, subprocess.CalledProcessError):
            raise UsageError(f"{editor} failed, so nothing changed. Check $EDITOR.") from None
