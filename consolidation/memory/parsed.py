"""Keep a large folder's parsed files, so that a command parses only those that have changed."""

import pickle
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

from consolidation.memory.files import version
from consolidation.memory.layout import Layout
from consolidation.memory.notes import Document, Entry, Note
from consolidation.scope import Scope
from consolidation.text import words

Parsed = dict[str, tuple[tuple[int, ...], Document]]
"""By path, a file's version and what it held."""

Joined = dict[str, tuple[Note, list[Entry], Note]]
"""By path, a topic file's note, the index lines that lead to it, and the two together."""

WORTH_KEEPING = 50_000
"""Bytes of notes. Parsing fewer costs less than writing the cache."""


def recall(scope: Scope, layout: Layout) -> tuple[Parsed, Joined]:
    """Nothing, if the cache is missing or damaged, or was made by other code or settings."""
    # A damaged pickle can raise anything. The file is ours alone, in a private folder.
    with suppress(Exception), _file(scope).open("rb") as file:
        if pickle.load(file) == _made_by(scope, layout):
            parsed, joined = pickle.load(file)
            return parsed, joined
    return {}, {}


def keep(scope: Scope, layout: Layout, parsed: Parsed, joined: Joined) -> None:
    """A file that holds a secret is left out. A scope with no state yet is given none."""
    clean = {path: item for path, item in parsed.items() if not item[1].secret_line}
    joined = {
        path: joint
        for path, joint in joined.items()
        if path in clean and all(entry.path in clean for entry in joint[1])
    }
    with suppress(OSError):  # Also the timeout, when another command is writing it.
        scope.cache.mkdir(0o700, exist_ok=True)
        with FileLock(scope.state / "parsed.lock", timeout=0, mode=0o600):
            draft = _file(scope).with_suffix(".new")  # One name, so that no crash leaves a pile.
            draft.touch(0o600)
            with draft.open("wb") as file:
                pickle.dump(_made_by(scope, layout), file)
                pickle.dump((clean, joined), file, pickle.HIGHEST_PROTOCOL)
            draft.replace(_file(scope))


def _file(scope: Scope) -> Path:
    return scope.cache / "notes.pickle"


def _made_by(scope: Scope, layout: Layout) -> str:
    return repr((_parser(), layout, scope.options.redact))


@cache
def _parser() -> list[tuple[int, ...]]:
    sources = [Path(words.__file__), *sorted(Path(__file__).parent.glob("*.py"))]
    return [version(source.stat()) for source in sources]
