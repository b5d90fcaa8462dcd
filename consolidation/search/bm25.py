"""Score an index's documents by a query's words, at a cost that hardly grows with the index."""

from collections.abc import Sequence
from typing import cast

from tantivy import DocAddress, Occur, Query, Schema, Searcher

from consolidation.search.terms import FIELD, holding
from consolidation.text.keywords import ParsedQuery, Unit
from consolidation.text.similarity import idf

Scored = list[tuple[float, DocAddress]]

_MOST_CANDIDATES = 1000
"""The rarest words pick about this many documents. Common words only add to their scores."""


class KeywordScorer:
    """BM25 over the documents of one index that pass every filter."""

    def __init__(self, searcher: Searcher, schema: Schema, filters: Sequence[Query] = ()) -> None:
        self._searcher = searcher
        self._schema = schema
        self._filters = filters
        self._counts: dict[str, int] = {}

    def count(self, unit: Unit) -> int:
        """Return how many documents hold the unit's rarest term."""
        for term in unit:
            if term not in self._counts:
                self._counts[term] = self._searcher.doc_freq(FIELD, term)
        return min((self._counts[term] for term in unit), default=0)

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
        return self._search([(Occur.Must, holding(self._schema, unit))], self._filters, limit)

    def with_any_word(self, query: ParsedQuery, limit: int, *filters: Query) -> Scored:
        """Return the best documents that hold any of the query's words, and pass more filters."""
        units = sorted(filter(self.count, query.units), key=self.count)
        clauses = [(Occur.Should, holding(self._schema, unit)) for unit in units]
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
        """Return each document's value of an integer field."""
        addresses = [address for _, address in scored]
        return cast("list[int]", self._searcher.fast_field_values(field, addresses))

    def _search(
        self, clauses: list[tuple[Occur, Query]], filters: Sequence[Query], limit: int
    ) -> Scored:
        unscored = [(Occur.Must, Query.const_score_query(one, 0.0)) for one in filters]
        return self._searcher.search(Query.boolean_query(clauses + unscored), limit, False).hits
