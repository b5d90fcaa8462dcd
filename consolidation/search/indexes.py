"""Open, check, replace and query a tantivy index in a scope's cache.

An index holds word stems with their positions, which is enough to piece text together. It is
therefore kept as private as the store.
"""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import cast

from filelock import FileLock
from tantivy import DocAddress, Index, Occur, Query, Schema, Searcher

from consolidation.errors import DreamError
from consolidation.scope import Scope
from consolidation.text.keywords import ParsedQuery, Unit, analyzer
from consolidation.text.tokens import idf

FIELD = "text"
TOKENIZER = "stems"

_SEGMENT_PARTS = ("idx", "pos", "term", "fast", "fieldnorm", "store")

Scored = list[tuple[float, DocAddress]]

_MOST_CANDIDATES = 1000
"""The rarest words pick about this many documents. Common words only add to their scores."""


class UnusableIndexError(DreamError):
    """An index is missing or damaged, or cannot be written."""


def make_cache(scope: Scope) -> None:
    """Create the cache folder, private to the user."""
    scope.make_state()
    scope.cache.mkdir(mode=0o700, exist_ok=True)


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


class KeywordScorer:
    """BM25 over the documents that pass every filter. Its cost hardly grows with the index."""

    def __init__(self, searcher: Searcher, schema: Schema, filters: Sequence[Query] = ()) -> None:
        self._searcher = searcher
        self._schema = schema
        self._filters = filters
        self._frequency = cache(partial(searcher.doc_freq, FIELD))

    def count(self, unit: Unit) -> int:
        """Return how many documents hold the unit's rarest term."""
        return min(map(self._frequency, unit), default=0)

    def full_score(self, query: ParsedQuery) -> float:
        """Return the score of a document of average length that holds each word of the query once.

        Scores that are divided by it can be compared across queries and indexes.
        """
        total = self._searcher.num_docs
        held = (min(max(self.count((term,)), 1), total) for unit in query.units for term in unit)
        return sum(idf(total - count + 0.5, count + 0.5) for count in held) or 1.0

    def with_phrase(self, unit: Unit, limit: int) -> Scored:
        """Return the best documents that hold these terms side by side."""
        if not self.count(unit):
            return []
        return self._search([(Occur.Must, self._holding(unit))], self._filters, limit)

    def with_any_word(self, query: ParsedQuery, limit: int, *filters: Query) -> Scored:
        """Return the best documents that hold any of the query's words, and pass more filters."""
        units = sorted(filter(self.count, query.units), key=self.count)
        clauses = [(Occur.Should, self._holding(unit)) for unit in units]
        rare = candidates = 0
        for unit in units:
            if candidates >= limit and candidates + self.count(unit) > _MOST_CANDIDATES:
                break
            rare, candidates = rare + 1, candidates + self.count(unit)
        while rare:
            required = (Occur.Must, Query.boolean_query(clauses[:rare]))
            scored = self._search([required, *clauses[rare:]], [*filters, *self._filters], limit)
            if len(scored) == limit or rare >= len(units):
                return scored
            rare *= 2  # The filters left too few, so commoner words may pick documents too.
        return []

    def values(self, scored: Scored, field: str) -> list[int]:
        addresses = [address for _, address in scored]
        return cast("list[int]", self._searcher.fast_field_values(field, addresses))

    def _holding(self, unit: Unit) -> Query:
        if len(unit) > 1:
            return Query.phrase_query(self._schema, FIELD, list(unit))
        return Query.term_query(self._schema, FIELD, unit[0], "freq")

    def _search(
        self, clauses: list[tuple[Occur, Query]], filters: Sequence[Query], limit: int
    ) -> Scored:
        unscored = [(Occur.Must, Query.const_score_query(one, 0.0)) for one in filters]
        return self._searcher.search(Query.boolean_query(clauses + unscored), limit, False).hits
