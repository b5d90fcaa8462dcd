"""Unit vectors on disk, each under a 64-bit key."""

import os
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from consolidation.scope import Scope
from consolidation.search.indexes import cache_lock, make_cache

DIMENSIONS = 384
Vectors = NDArray[np.float32]
Keys = NDArray[np.uint64]

_RECORD = np.dtype([("key", "<u8"), ("vector", "<f4", DIMENSIONS)])


class VectorFile:
    """A file that is only appended to, so readers need no lock. A damaged record is a miss."""

    def __init__(self, scope: Scope, name: str) -> None:
        self._scope = scope
        self._path = scope.cache / f"{name}.vectors"

    def get(self, keys: Keys) -> tuple[Vectors, NDArray[np.bool_]]:
        """A row for each key, and which of the rows were found. The others are zero."""
        vectors = np.zeros((len(keys), DIMENSIONS), np.float32)
        records = self._records()
        if len(records):
            kept = np.array(records["key"])
            order = np.argsort(kept, kind="stable")
            rows = order[np.searchsorted(kept[order], keys, side="right") - 1]
            known = kept[rows] == keys
            vectors[known] = records["vector"][rows[known]]
        with np.errstate(all="ignore"):
            found = np.abs(np.einsum("ij,ij->i", vectors, vectors) - 1) < 1e-4
        vectors[~found] = 0
        return vectors, found

    def add(self, keys: Keys, vectors: Vectors) -> None:
        """Keep the vectors, if the disk allows. The last record of a key is the one that counts."""
        records = np.empty(len(keys), _RECORD)
        records["key"], records["vector"] = keys, vectors
        with suppress(OSError), cache_lock(self._scope, "vectors"):
            make_cache(self._scope)
            with os.fdopen(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                size = file.seek(0, os.SEEK_END)
                file.seek(size - size % _RECORD.itemsize)  # Write over a torn record.
                file.write(records.tobytes())

    def _records(self) -> NDArray[np.void]:
        try:
            with self._path.open("rb") as file:
                if count := os.fstat(file.fileno()).st_size // _RECORD.itemsize:
                    return np.memmap(file, _RECORD, "r", shape=count)
        except FileNotFoundError:
            pass
        return np.empty(0, _RECORD)
