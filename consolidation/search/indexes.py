"""Open, check and replace a tantivy index in a scope's cache."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from tantivy import Index, Schema

from consolidation.errors import DreamError
from consolidation.scope import Scope
from consolidation.search.terms import TOKENIZER, analyzer

T = TypeVar("T")

_SEGMENT_PARTS = ("idx", "pos", "term", "fast", "fieldnorm", "store")


class UnusableIndexError(DreamError):
    """An index is missing or damaged, or cannot be written."""


def make_cache(scope: Scope) -> Path:
    """Create the cache folder, private to the user, and return it."""
    scope.make_state()
    scope.cache.mkdir(mode=0o700, exist_ok=True)
    return scope.cache


def cache_lock(scope: Scope, name: str) -> FileLock:
    """The lock of one cache's writer. It is kept outside the folder, which anyone may delete."""
    return FileLock(scope.make_state() / f"{name}.lock", mode=0o600)


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Give tantivy's failures one type. It raises ValueError, or panics on bytes that are wrong."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, ValueError) and type(error).__name__ != "PanicException":
            raise
        raise UnusableIndexError(
            f"The search index in {folder} cannot be used: {error}. "
            "Check that the disk has room and can be written, and run the command again."
        ) from error


def mending(folder: Path, work: Callable[[], T], rebuild: Callable[[], None]) -> T:
    """Some damage shows only when a search reads it. Then rebuild the index, once."""
    with suppress(UnusableIndexError), explained(folder):
        return work()
    rebuild()
    with explained(folder):
        return work()


def open_index(folder: Path, schema: Schema) -> Index:
    """The index as it was last committed."""
    with explained(folder):
        index = Index.open(str(folder))
        if index.schema != schema or _altered(folder):
            raise ValueError("its files are not as they were written")
        return _prepared(index)


def new_index(folder: Path, schema: Schema) -> Index:
    """An empty index, in place of whatever was there. The caller holds its lock."""
    if folder.is_dir():
        shutil.rmtree(folder)
    folder.unlink(missing_ok=True)
    folder.mkdir(mode=0o700)
    with explained(folder):
        return _prepared(Index(schema, str(folder)))


def memory_index(schema: Schema) -> Index:
    """An empty index that is never written to disk."""
    return _prepared(Index(schema))


def make_private(folder: Path) -> None:
    """Tantivy creates its files with the umask's mode."""
    for file in folder.iterdir():
        file.chmod(0o600)


def _prepared(index: Index) -> Index:
    index.register_tokenizer(TOKENIZER, analyzer())
    index.config_reader("manual")
    return index


def _altered(folder: Path) -> bool:
    """A segment never changes after the commit that lists it, so a later write is damage."""
    meta = folder / "meta.json"
    try:
        names = [
            s["segment_id"].replace("-", "") for s in json.loads(meta.read_bytes())["segments"]
        ]
        committed = meta.stat().st_mtime_ns
        files = (folder / f"{name}.{part}" for name in names for part in _SEGMENT_PARTS)
        return any(file.stat().st_mtime_ns > committed for file in files)
    except FileNotFoundError:
        return True
