"""Find stored events by keywords and by meaning."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from tantivy import FieldType, Occur, Query

from consolidation.scope import Scope
from consolidation.search.keywords import SCHEMA, index_events
from consolidation.search.terms import analyzer, holding, read_query
from consolidation.store.database import open_store
from consolidation.store.events import events_by_id
from consolidation.tally import Tally
from consolidation.transcripts.events import Event, Source


@dataclass(frozen=True, slots=True)
class Match:
    event: Event
    score: float


class EventSearch:
    """Searches the events that were stored when it was made. Make it with the store closed."""

    def __init__(self, scope: Scope, tally: Tally | None = None) -> None:
        self._scope = scope
        self._searcher = index_events(scope)

    def frequency(self, word: str) -> int:
        """How many events hold the word, in any of its forms."""
        query = holding(SCHEMA, read_query(word, analyzer()).terms)
        return int(self._searcher.search(query, 1).count)  # type: ignore[attr-defined]

    def find(
        self,
        query: str,
        *,
        limit: int = 10,
        sources: Collection[Source] | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        after: int = 0,
        meaning: bool = True,
    ) -> list[Match]:
        """The best events first. `after` admits only the ids above it."""
        return self.find_many(
            [query],
            limit=limit,
            sources=sources,
            since=since,
            until=until,
            after=after,
            meaning=meaning,
        )[0]

    def find_many(
        self,
        queries: Sequence[str],
        *,
        limit: int = 10,
        sources: Collection[Source] | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        after: int = 0,
        meaning: bool = True,
    ) -> list[list[Match]]:
        """What `find` gives for each query, embedded and fetched in bulk."""
        bounds = [Query.range_query(SCHEMA, "id", FieldType.Integer, after + 1)]
        if since or until:
            first, last = (int(time.timestamp()) if time else None for time in (since, until))
            bounds.append(Query.range_query(SCHEMA, "second", FieldType.Integer, first, last))
        if sources is not None:
            bounds.append(Query.term_set_query(SCHEMA, "source", [str(s) for s in sources]))
        filters = [(Occur.Must, Query.const_score_query(bound, 0)) for bound in bounds]
        stems, found = analyzer(), []
        for query in queries:
            words = read_query(query, stems)
            clauses = [(Occur.Must, words.any_unit(SCHEMA)), (Occur.Should, words.phrase(SCHEMA))]
            hits = self._searcher.search(Query.boolean_query(clauses + filters), limit, False).hits
            ids = self._searcher.fast_field_values("id", [address for _, address in hits])
            found.append([(int(n or 0), score) for n, (score, _) in zip(ids, hits, strict=True)])
        with open_store(self._scope) as db:
            events = events_by_id(db, {number for hits in found for number, _ in hits})
        return [[Match(events[n], score) for n, score in hits if n in events] for hits in found]
