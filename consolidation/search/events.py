"""Find stored events by keyword, and the user's turns also by meaning."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

import numpy as np
from filelock import Timeout
from tantivy import FieldType, Occur, Query, Searcher

from consolidation.scope import Scope
from consolidation.search.dates import Period, named_period
from consolidation.search.embeddings import Embedder
from consolidation.search.indexes import (
    KeywordScorer,
    UnusableIndexError,
    cache_lock,
    explained,
    open_index,
)
from consolidation.search.keywords import (
    NAME,
    POSITION_BITS,
    SCHEMA,
    index_events,
    index_folder,
    session_place,
)
from consolidation.search.ranking import EmbeddedTurns, EventRanker, rescore
from consolidation.store.database import open_store
from consolidation.store.events import clock, events_by_id, user_turn_arrays
from consolidation.tally import Tally
from consolidation.text.keywords import ParsedQuery, analyzer, read_query
from consolidation.transcripts.events import Event, Source

_QUERIES_PER_FETCH = 500
_SPARE, _LIVE_SPARE = 5, 30
"""This many more events than were asked for are read, since their text can change their order."""
_INGEST_WAIT = 2.0
"""The seconds that a live search waits for an ingest, before it uses the index as it stands."""
_MOST_TURNS = 20_000
"""A search compares meaning with this many of the newest turns that pass its filters."""


@dataclass(frozen=True, slots=True)
class Match:
    """An event that a query found. Holding every word scores about 1, and the phrase over 10."""

    event: Event
    score: float


class EventSearch:
    """Searches the events that were stored when it was made. Use it with the store closed.

    A `live` search answers someone who is waiting: it does not wait for an ingest to finish, and it
    favours the events of a date that the query names.
    """

    def __init__(self, scope: Scope, tally: Tally | None = None, *, live: bool = False) -> None:
        self._scope = scope
        self._live = live
        self._tally = tally or Tally()
        self._embedder = Embedder(scope, self._tally)
        self._searcher = (self._index_during_ingest() if live else None) or index_events(scope)

    def find(
        self, query: str, *, limit: int = 10, sources: Collection[Source] | None = None
    ) -> list[Match]:
        return self.find_many([query], limit=limit, sources=sources)[0]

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
        """Return the best events for each query. `after` admits only the ids above it."""
        limit = min(limit, self._searcher.num_docs)
        if limit < 1 or not queries:
            return [[] for _ in queries]
        stems, turns = analyzer(), None
        asked = [read_query(query, stems) for query in queries]
        if meaning and self._scope.options.meaning and (sources is None or Source.USER in sources):
            turns = self._embedded_turns(after, since, until, len(asked))
        filters, folder = _filters(sources, since, until, after), index_folder(self._scope)
        with suppress(UnusableIndexError), explained(folder):
            return list(self._matches(asked, filters, turns, limit))
        # Some damage to the index shows only when a search reads it.
        self._searcher = index_events(self._scope, rebuild=True)
        with explained(folder):
            return list(self._matches(asked, filters, turns, limit))

    def _matches(
        self,
        asked: list[ParsedQuery],
        filters: list[Query],
        turns: EmbeddedTurns | None,
        limit: int,
    ) -> Iterator[list[Match]]:
        """Rank by the index, read the best events from the store, and rank those by their text."""
        ranker = EventRanker(KeywordScorer(self._searcher, SCHEMA, filters), turns)
        cosines = self._embedder.cosines([q.text for q in asked], turns.vectors if turns else None)
        pool = limit + (_LIVE_SPARE if self._live else _SPARE)
        returned: dict[int, Event] = {}
        for start in range(0, len(asked), _QUERIES_PER_FETCH):
            batch = asked[start : start + _QUERIES_PER_FETCH]
            ranked = [ranker.rank(q, next(cosines), self._period(q), pool) for q in batch]
            unread = {number for best in ranked for number, _ in best} - returned.keys()
            events = returned | self._read(unread)
            for query, best in zip(batch, ranked, strict=True):
                matches = [
                    Match(event, rescore(query, event, score))
                    for number, score in best
                    if (event := events.get(number)) and not event.rewound
                ]
                matches = sorted(matches, key=lambda match: -match.score)[:limit]
                returned.update((match.event.id, match.event) for match in matches)
                yield matches

    def _embedded_turns(
        self, after: int, since: datetime | None, until: datetime | None, queries: int
    ) -> EmbeddedTurns | None:
        """Embed the user's turns that are due, and return all that have a vector."""
        with open_store(self._scope) as db:
            turns = user_turn_arrays(db, after, since, until, _MOST_TURNS)

        def texts(rows: list[int]) -> list[str]:
            events = self._read(ids := turns["id"][rows].tolist())
            return [events[number].text if number in events else "" for number in ids]

        vectors = self._embedder.embed_newest(turns["key"].tolist(), texts, queries)
        if vectors is None or not vectors.any():
            return None
        places = np.fromiter(map(session_place, turns["session"]), np.int64) + turns["position"]
        rows = np.flatnonzero(vectors.any(axis=1))
        rows = rows[np.argsort(places[rows])]
        events = np.column_stack([turns["id"], places, turns["second"]])[rows]
        sessions, starts = np.unique(places[rows] >> POSITION_BITS, return_index=True)
        return EmbeddedTurns(events, vectors[rows], sessions, starts)

    def _read(self, ids: Collection[int]) -> dict[int, Event]:
        if not ids:
            return {}
        with open_store(self._scope) as db:
            return events_by_id(db, ids)

    def _period(self, query: ParsedQuery) -> Period | None:
        return named_period(query.text, lambda: self._now) if self._live else None

    @cached_property
    def _now(self) -> datetime:
        with open_store(self._scope) as db:
            return clock(db) or datetime.now(UTC)

    def _index_during_ingest(self) -> Searcher | None:
        """Return the index as it was last committed, if an ingest holds its lock for long."""
        with suppress(Timeout), cache_lock(self._scope, NAME).acquire(_INGEST_WAIT):
            return None
        with suppress(UnusableIndexError):
            searcher = open_index(index_folder(self._scope), SCHEMA).searcher()
            if searcher.num_docs:
                self._tally.notice("Transcripts are being indexed, so the newest may be missing.")
                return searcher
        return None


def _filters(
    sources: Collection[Source] | None, since: datetime | None, until: datetime | None, after: int
) -> list[Query]:
    filters = []
    if after:
        filters.append(Query.range_query(SCHEMA, "id", FieldType.Integer, after + 1))
    if since or until:
        first, last = (int(time.timestamp()) if time else None for time in (since, until))
        filters.append(Query.range_query(SCHEMA, "second", FieldType.Integer, first, last))
    if sources is not None:
        named = [Query.term_query(SCHEMA, "source", str(source), "basic") for source in sources]
        filters.append(Query.boolean_query([(Occur.Should, source) for source in named]))
    return filters
