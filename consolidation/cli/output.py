"""Write to the terminal. Users' text is never taken as markup or as a control sequence."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from datetime import date
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from consolidation.tally import Progress, no_progress
from consolidation.text.sentences import one_line

if TYPE_CHECKING:
    from consolidation.scope import Scope

VERDICT_STYLES = {"wrong": "red", "outdated": "yellow", "disputed": "cyan", "supported": "green"}
IN_JSON = "; --json lists them"
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\U0010fe80-\U0010feff]"
)


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def plain(text: object, style: str = "") -> Text:
    """Make the text of a note, a transcript or a path safe to print."""
    return Text(_UNPRINTABLE.sub("\ufffd", str(text).replace("\r\n", "\n")), style)


def say(text: object = "", style: str = "") -> None:
    console().print(plain(text, style))


def complain(message: object, style: str = "red") -> None:
    """Print to standard error."""
    console(stderr=True).print(plain(message, style))


def say_first(
    most: int, lines: Iterable[str], style: str = "", *, indent: int = 0, hint: str = ""
) -> None:
    """Print the first lines, and count the rest. `hint` follows the count."""
    lines = list(lines)
    if left := len(lines[most:]):
        lines[most:] = [f"... and {left} more{hint}."]
    for line in lines:
        say(" " * indent + line, style)


def say_in_one_line(text: str, indent: int) -> None:
    """Print as much of the text as fits on one line of the terminal."""
    line = plain(" " * indent + one_line(text), "dim")
    line.truncate(max(console().width, 40), overflow="ellipsis")
    console().print(line)


def ask(question: str) -> str:
    """Return the user's answer, which is empty if there is no input to read."""
    try:
        return input(question).strip()
    except (EOFError, OSError):
        return ""


def confirmed(question: str) -> bool:
    return ask(f"{question} It cannot be undone. [y/N] ").lower() in ("y", "yes")


def print_json(value: object) -> None:
    """Print one JSON value on one line."""
    print(json.dumps(value, default=_jsonable), flush=True)


def _jsonable(value: object) -> object:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return value.isoformat() if isinstance(value, date) else str(value)


def program() -> str:
    """Return what the user types to start dream. The demo's launcher sets its own path."""
    return os.environ.get("DREAM_PROGRAM", "dream")


def command_for(scope: "Scope", words: str) -> str:
    """Return a command to type next, with the flag that names this scope."""
    flag = ["--scope", scope.name] if scope.name else ["--memory", str(scope.memory)]
    return f"{program()} {words} {shlex.join(flag)}"


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Show a bar for each label on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import progress

    tasks: dict[str, progress.TaskID] = {}
    with progress.Progress(
        console=console(stderr=True), transient=True, redirect_stdout=False
    ) as bars:

        def show(label: str, done: int, total: int) -> None:
            if label not in tasks:
                tasks[label] = bars.add_task(label)
            bars.update(tasks[label], completed=done, total=total)

        yield show
