"""Score an index's documents by a query's words, at a cost that hardly grows with the index."""

import math
from collections.abc import Sequence
from typing import cast

from tantivy import DocAddress, Occur, Query, Schema, Searcher

from consolidation.search.terms import FIELD, Unit, Words, holding

Scored = list[tuple[float, DocAddress]]

MOST_VISITED = 1000
"""Rare words nominate about this many documents. Common words then only add to their scores."""


class NoteKeywordIndex:
    """BM25 over one index, for the documents that pass every filter."""

    def __init__(self, searcher: Searcher, schema: Schema, filters: Sequence[Query] = ()) -> None:
        self.searcher = searcher
        self._schema = schema
        self._filters = list(filters)
        self._counts: dict[str, int] = {}

    def count(self, unit: Unit) -> int:
        """At most this many documents hold the unit."""
        for term in unit:
            if term not in self._counts:
                self._counts[term] = self.searcher.doc_freq(FIELD, term)
        return min((self._counts[term] for term in unit), default=0)

    def full_marks(self, words: Words) -> float:
        """The score of a document of ordinary length that holds each word of the query once.

        Scores divided by it compare across queries and indexes.
        """
        terms = [term for unit in words.units for term in unit]
        return sum(self._rarity(term) for term in terms) or 1.0

    def holding(self, unit: Unit, limit: int) -> Scored:
        """The best documents that hold these terms side by side."""
        if not self.count(unit):
            return []
        return self._search([(Occur.Must, holding(self._schema, unit))], limit)

    def best(self, words: Words, limit: int, within: Query | None = None) -> Scored:
        """The best documents that hold any of the words."""
        units = sorted((unit for unit in words.units if self.count(unit)), key=self.count)
        if not units:
            return []
        clauses = [(Occur.Should, holding(self._schema, unit)) for unit in units]
        bounds = [_unscored(within)] if within else []
        rare, visited = 0, 0
        for unit in units:
            if visited >= limit and visited + self.count(unit) > MOST_VISITED:
                break
            rare, visited = rare + 1, visited + self.count(unit)
        while True:
            nominated = (Occur.Must, Query.boolean_query(clauses[:rare]))
            scored = self._search([nominated, *clauses[rare:], *bounds], limit)
            if len(scored) == limit or rare >= len(units):
                return scored
            rare *= 2

    def numbers(self, scored: Scored, *fields: str) -> list[list[int]]:
        """For each integer field, its value in each document."""
        addresses = [address for _, address in scored]
        columns = [self.searcher.fast_field_values(field, addresses) for field in fields]
        return cast("list[list[int]]", columns)

    def _rarity(self, term: str) -> float:
        total = self.searcher.num_docs
        held = min(max(self.count((term,)), 1), total)
        return math.log(1 + (total - held + 0.5) / (held + 0.5))

    def _search(self, clauses: list[tuple[Occur, Query]], limit: int) -> Scored:
        query = Query.boolean_query([*clauses, *map(_unscored, self._filters)])
        return self.searcher.search(query, limit, count=False).hits


def _unscored(query: Query) -> tuple[Occur, Query]:
    return Occur.Must, Query.const_score_query(query, 0.0)
