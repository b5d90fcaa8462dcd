"""Write to the terminal. Users' text is never markup or a control sequence."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from consolidation.tally import Progress, no_progress

if TYPE_CHECKING:
    from consolidation.scope import Scope

_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\U0010fe80-\U0010feff]"
)


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def plain(text: object, style: str = "") -> Text:
    """Text from a note, a transcript or a path, made safe to print."""
    return Text(_UNPRINTABLE.sub("\ufffd", str(text).replace("\r\n", "\n")), style)


def say(text: object = "", style: str = "") -> None:
    console().print(plain(text, style))


def complain(message: str) -> None:
    console(stderr=True).print(plain(message, "red"))


def confirmed(question: str) -> bool:
    """Whether the answer is yes. With no input to read, it is no."""
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except (EOFError, OSError):
        return False


def print_json(value: object) -> None:
    """One JSON value on one line."""
    print(json.dumps(value, default=_spelled), flush=True)


def _spelled(value: object) -> str:
    return value.isoformat() if isinstance(value, date) else str(value)


def command_for(scope: "Scope", words: str) -> str:
    """A command to type next, with the flag that names this scope."""
    flag = ["--scope", scope.name] if scope.name else ["--memory", str(scope.memory)]
    program = os.environ.get("DREAM_PROGRAM", "dream")  # The demo's launcher sets it.
    return f"{program} {words} {shlex.join(flag)}"


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar for each label, on standard error, when that is a terminal."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich.progress import Progress as Bars
    from rich.progress import TaskID

    tasks: dict[str, TaskID] = {}
    with Bars(console=console(stderr=True), transient=True, redirect_stdout=False) as bars:

        def show(label: str, done: int, total: int) -> None:
            if label not in tasks:
                tasks[label] = bars.add_task(label)
            bars.update(tasks[label], completed=done, total=total)

        yield show
