"""Open, check and replace a tantivy index in a scope's cache.

An index holds word stems with their positions, which is enough to piece text together. It is
therefore kept as private as the store.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from tantivy import Index, Schema

from consolidation.errors import DreamError
from consolidation.scope import Scope
from consolidation.search.terms import TOKENIZER
from consolidation.text.keywords import analyzer

_SEGMENT_PARTS = ("idx", "pos", "term", "fast", "fieldnorm", "store")


class UnusableIndexError(DreamError):
    """An index is missing or damaged, or cannot be written."""


def make_cache(scope: Scope) -> Path:
    """Create the cache folder, private to the user, and return it."""
    scope.make_state()
    scope.cache.mkdir(mode=0o700, exist_ok=True)
    return scope.cache


def cache_lock(scope: Scope, name: str) -> FileLock:
    """Return the lock of a cache's writer. It lies outside the folder, which anyone may delete."""
    return FileLock(scope.make_state() / f"{name}.lock", mode=0o600)


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Raise `UnusableIndexError` for tantivy's failures, which are `ValueError`s or panics."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, ValueError) and type(error).__name__ != "PanicException":
            raise
        raise UnusableIndexError(
            f"The search index in {folder} cannot be used: {error}. "
            "Check that the disk has room and can be written, and run the command again."
        ) from error


def open_index(folder: Path, schema: Schema) -> Index:
    """Open the index as it was last committed."""
    with explained(folder):
        index = Index.open(str(folder))
        if index.schema != schema or _is_altered(folder):
            raise ValueError("its files are not as they were written")
        return configured(index)


def new_index(folder: Path, schema: Schema) -> Index:
    """Create an empty index in place of whatever was there. The caller holds its lock."""
    if folder.is_dir():
        shutil.rmtree(folder)
    folder.unlink(missing_ok=True)
    folder.mkdir(mode=0o700)
    with explained(folder):
        return configured(Index(schema, str(folder)))


def configured(index: Index) -> Index:
    """Give the index our tokenizer, and have it reload only when it is told to."""
    index.register_tokenizer(TOKENIZER, analyzer())
    index.config_reader("manual")
    return index


def make_private(folder: Path) -> None:
    """Make an index's files readable only by the user. Tantivy creates them by the umask."""
    for file in folder.iterdir():
        file.chmod(0o600)


def _is_altered(folder: Path) -> bool:
    """Tell whether a segment is missing, or was written after the commit that lists it."""
    meta = folder / "meta.json"
    try:
        segments = json.loads(meta.read_bytes())["segments"]
        names = [segment["segment_id"].replace("-", "") for segment in segments]
        files = (folder / f"{name}.{part}" for name in names for part in _SEGMENT_PARTS)
        committed = meta.stat().st_mtime_ns
        return any(file.stat().st_mtime_ns > committed for file in files)
    except FileNotFoundError:
        return True
