"""Vectors for texts: made when first needed, and kept."""

import hashlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from consolidation.scope import Scope
from consolidation.search import model
from consolidation.search.terms import Words
from consolidation.search.vectors import DIMENSIONS, Keys, VectorFile, Vectors
from consolidation.tally import Tally

NEWEST = 1000
"""A search embeds this many texts at most, and always covers this many of the newest."""
BACKLOG_PER_QUERY = 16
"""Older texts are embedded a few at a time, so that no search waits long for them."""
SAVE_EVERY = 256
QUERIES_PER_PRODUCT = 500

Reader = Callable[[list[int]], Sequence[str]]
"""Gives the texts of the rows that it is asked for."""


def text_key(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "little")


class Embedder:
    """A scope's vectors. Without the model, it says so in the tally and gives none."""

    def __init__(self, scope: Scope, tally: Tally | None = None) -> None:
        self._file = VectorFile(scope, "minilm")
        self._tally = tally or Tally()
        self._wanted = scope.options.meaning

    @property
    def available(self) -> bool:
        """Whether meaning is on and the model can be had. A cached model is not loaded to tell."""
        return self._wanted and (model.cached_folder() is not None or self._loads())

    def embed(self, texts: Sequence[str]) -> Vectors | None:
        """A unit row for each text."""
        if not self._wanted:
            return None
        keys = np.array([text_key(text) for text in texts], np.uint64)
        distinct, first, rows = np.unique(keys, return_index=True, return_inverse=True)
        vectors, found = self._file.get(distinct)
        missing = np.flatnonzero(~found)
        done = self._fill(vectors, distinct, missing, lambda due: [texts[first[n]] for n in due])
        return vectors[rows] if done else None

    def embed_queries(self, queries: Sequence[Words]) -> Vectors | None:
        """A row for each query. One that the model cannot read means nothing, and has zeros."""
        if not self.available:
            return None
        rows = [row for row, words in enumerate(queries) if model.can_read(words.text)]
        read = self.embed([queries[row].text for row in rows])
        if read is None:
            return None
        vectors = np.zeros((len(queries), DIMENSIONS), np.float32)
        vectors[rows] = read
        return vectors

    def embed_newest(self, keys: Keys, read: Reader, queries: int) -> Vectors | None:
        """A row for each key, given newest first. A text that must wait its turn has zeros."""
        if not self._wanted:
            return None
        vectors, found = self._file.get(keys)
        missing = np.flatnonzero(~found)
        due = min(NEWEST, max(np.count_nonzero(missing < NEWEST), BACKLOG_PER_QUERY * queries))
        return vectors if self._fill(vectors, keys, missing[:due], read) else None

    def _fill(self, vectors: Vectors, keys: Keys, missing: NDArray[np.intp], read: Reader) -> bool:
        if not len(missing):
            return True
        if not self._loads():
            return False
        texts = read(missing.tolist())
        for start in range(0, len(missing), SAVE_EVERY):
            rows = missing[start : start + SAVE_EVERY]
            batch = texts[start : start + SAVE_EVERY]
            vectors[rows] = model.encode(batch)
            said = rows[[bool(text) for text in batch]]  # The rest vanished as they were read.
            self._file.add(keys[said], vectors[said])
            if len(missing) > SAVE_EVERY:
                self._tally.progress("Embedding", start + len(rows), len(missing))
        return True

    def _loads(self) -> bool:
        try:
            model.load()
        except model.NoModelError as error:
            self._tally.notice(str(error))
            self._wanted = False
        return self._wanted


def cosines_with(
    vectors: Vectors | None, asked: Sequence[Words], embedder: Embedder | None
) -> Iterator[Vectors | None]:
    """For each query, its cosine with each of the vectors. None where there is no model."""
    for start in range(0, len(asked), QUERIES_PER_PRODUCT):
        batch = asked[start : start + QUERIES_PER_PRODUCT]
        if vectors is None or not embedder or (rows := embedder.embed_queries(batch)) is None:
            yield from [None] * len(batch)
        else:
            yield from rows @ vectors.T
