"""Keep a large memory between commands, so that only the files that changed are parsed again.

Parsing 5,000 notes takes about four seconds, and loading them from here a twentieth of that.
"""

import pickle
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from consolidation import atomic
from consolidation.memory.files import Version, version
from consolidation.memory.hosts.layout import Layout
from consolidation.memory.snapshot import Memory
from consolidation.scope import Scope

_FILE_NAME = "notes.pickle"
_WORTH_SAVING = 50_000
"""Characters of newly read notes. Parsing fewer costs less than writing the cache."""


def load(scope: Scope, layout: Layout) -> Memory | None:
    """Return the cached memory, unless it is damaged or was made by other code or settings."""
    # A damaged pickle can raise anything. The file is ours alone, in a private folder.
    with suppress(Exception), (scope.cache / _FILE_NAME).open("rb") as file:
        if pickle.load(file) == _key(scope, layout):
            memory: Memory = pickle.load(file)
            return memory
    return None


def save(scope: Scope, memory: Memory, earlier: Memory) -> None:
    """Cache the memory, if enough of it is new since `earlier`. Files with secrets are left out."""
    clean = {path: file for path, file in memory.documents.items() if not file.secret_line}
    new = (file for path, file in clean.items() if file is not earlier.documents.get(path))
    if sum(len(file.text) for file in new) < _WORTH_SAVING or not scope.state.exists():
        return
    if len(clean) < len(memory.documents):
        memory = replace(memory, documents=clean)
    _ = memory.claims  # Its cached properties are saved with it.
    data = pickle.dumps(_key(scope, memory.layout)) + pickle.dumps(memory, pickle.HIGHEST_PROTOCOL)
    with suppress(OSError):
        scope.cache.mkdir(0o700, exist_ok=True)
        atomic.write_bytes(scope.cache / _FILE_NAME, data)


def _key(scope: Scope, layout: Layout) -> str:
    return repr((_code_version(), layout, scope.options.redact))


@cache
def _code_version() -> list[Version]:
    """Return the versions of the source files that parsing depends on."""
    package = Path(__file__).parents[1]
    sources = (*package.glob("memory/**/*.py"), *package.glob("text/*.py"))
    return [version(source.stat()) for source in sorted(sources)]
