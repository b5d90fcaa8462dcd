"""Vectors for texts, which are computed when they are first needed and then cached."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress

import numpy as np

from consolidation.scope import Scope
from consolidation.search import model
from consolidation.search.indexes import make_cache
from consolidation.search.model import DIMENSIONS, Vectors
from consolidation.tally import Tally
from consolidation.transcripts.batch import hash64

NEWEST = 1000
"""A search embeds at most this many texts, and always covers this many of the newest."""
BACKLOG_PER_QUERY = 16
"""Older texts are embedded a few at a time, so that no search waits long for them."""
_TEXTS_PER_SAVE = 256
_QUERIES_PER_PRODUCT = 500

Reader = Callable[[list[int]], Sequence[str]]
"""Returns the texts at the given places in a list of keys, or "" for one that is gone."""


class Embedder:
    """Gives unit vectors for a scope's texts. Without the model it says so once, and gives None."""

    def __init__(self, scope: Scope, tally: Tally | None = None) -> None:
        self._cache = _VectorCache(scope)
        self._tally = tally or Tally()
        self._enabled = scope.options.meaning

    @property
    def available(self) -> bool:
        """Whether meaning is on and the model can be had. A cached model is not loaded to tell."""
        return self._enabled and (model.cached_folder() is not None or self._load_model())

    def embed(self, texts: Sequence[str]) -> Vectors | None:
        distinct = list(dict.fromkeys(texts))
        keys = list(map(hash64, distinct))
        vectors = self._embed(keys, lambda rows: [distinct[row] for row in rows], None)
        rows = {text: row for row, text in enumerate(distinct)}
        return None if vectors is None else vectors[[rows[text] for text in texts]]

    def embed_newest(self, keys: Sequence[int], read: Reader, queries: int) -> Vectors | None:
        """Return a row for each key, given newest first. A text that has to wait gets zeros."""
        return self._embed(keys, read, BACKLOG_PER_QUERY * queries)

    def cosines(self, queries: Sequence[str], vectors: Vectors | None) -> Iterator[Vectors | None]:
        """Yield each query's cosines with the vectors, or None if there are none or no model."""
        for start in range(0, len(queries), _QUERIES_PER_PRODUCT):
            batch = queries[start : start + _QUERIES_PER_PRODUCT]
            if vectors is None or (asked := self._embed_queries(batch)) is None:
                yield from [None] * len(batch)
            else:
                yield from asked @ vectors.T

    def _embed_queries(self, queries: Sequence[str]) -> Vectors | None:
        """Return a row for each query, with zeros for one that the model cannot read."""
        if not self.available:
            return None
        rows = [row for row, query in enumerate(queries) if model.can_read(query)]
        if (readable := self.embed([queries[row] for row in rows])) is None:
            return None
        vectors = np.zeros((len(queries), DIMENSIONS), np.float32)
        vectors[rows] = readable
        return vectors

    def _embed(self, keys: Sequence[int], read: Reader, backlog: int | None) -> Vectors | None:
        """Return the cached vectors, and compute the rest: all, or the newest or a backlog."""
        if not self._enabled:
            return None
        vectors = self._cache.get(keys)
        missing = np.flatnonzero(~vectors.any(axis=1)).tolist()
        if backlog is not None:
            missing = missing[: min(NEWEST, max(sum(row < NEWEST for row in missing), backlog))]
        if not missing:
            return vectors
        if not self._load_model():
            return None
        texts = read(missing)
        for start in range(0, len(missing), _TEXTS_PER_SAVE):
            rows = missing[start : start + _TEXTS_PER_SAVE]
            batch = texts[start : start + _TEXTS_PER_SAVE]
            vectors[rows] = model.encode(batch)
            kept = [row for row, text in zip(rows, batch, strict=True) if text]
            self._cache.add([keys[row] for row in kept], vectors[kept])
            if len(missing) > _TEXTS_PER_SAVE:
                self._tally.progress("Embedding", start + len(rows), len(missing))
        return vectors

    def _load_model(self) -> bool:
        try:
            model.load()
        except model.NoModelError as error:
            self._tally.notice(str(error))
            self._enabled = False
        return self._enabled


class _VectorCache:
    """Vectors by key, in an SQLite file. Unlike the store, processes can share it without a lock.

    No fault of the cache stops a search: what cannot be read or written is computed again.
    """

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._file = scope.cache / "vectors.sqlite"

    def get(self, keys: Sequence[int]) -> Vectors:
        """Return a row for each key, with zeros where its vector is missing or damaged."""
        vectors = np.zeros((len(keys), DIMENSIONS), np.float32)
        query = """
            SELECT wanted.key, vector FROM json_each(?) AS wanted
            JOIN vectors ON vectors.key = wanted.value
            WHERE typeof(vector) = 'blob' AND length(vector) = ?
        """
        if keys and self._file.exists():
            for row, stored in self._run(query, [(json.dumps(keys), vectors[0].nbytes)]):
                vectors[row] = np.frombuffer(stored, np.float32)
        with np.errstate(all="ignore"):
            is_unit = np.abs(np.einsum("ij,ij->i", vectors, vectors) - 1) < 1e-4
        vectors[~is_unit] = 0
        return vectors

    def add(self, keys: Sequence[int], vectors: Vectors) -> None:
        rows = [(key, vector.tobytes()) for key, vector in zip(keys, vectors, strict=True)]
        self._run("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)

    def _run(self, statement: str, rows: Sequence[tuple[object, ...]]) -> list[tuple[int, bytes]]:
        """Run a statement once for each row of parameters, in one transaction."""
        with suppress(OSError):
            make_cache(self._scope)
            self._file.touch(0o600)
            try:
                with closing(sqlite3.connect(self._file)) as db, db:
                    db.execute("PRAGMA synchronous = OFF")
                    db.execute(
                        "CREATE TABLE IF NOT EXISTS vectors (key INTEGER PRIMARY KEY, vector)"
                    )
                    return [found for row in rows for found in db.execute(statement, row)]
            except sqlite3.DatabaseError as error:
                if not isinstance(error, sqlite3.OperationalError):  # It is not just busy or full.
                    self._file.unlink()
        return []
