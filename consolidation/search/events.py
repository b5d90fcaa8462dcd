"""Find stored events by keywords and by meaning."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import TypeVar

from filelock import Timeout
from tantivy import FieldType, Occur, Query, Searcher

from consolidation.scope import Scope
from consolidation.search.dates import Period, named_period
from consolidation.search.embeddings import Embedder, cosines_with
from consolidation.search.indexes import UnusableIndexError, cache_lock, mending, open_index
from consolidation.search.keywords import NAME, SCHEMA, index_events, index_folder
from consolidation.search.note_keywords import NoteKeywordIndex
from consolidation.search.ranking import Ranker, on_reading
from consolidation.search.terms import Words, analyzer, holding, read_query
from consolidation.search.turns import Turns, embedded_turns
from consolidation.store.database import open_store
from consolidation.store.events import clock
from consolidation.store.search import scattered_events
from consolidation.tally import Tally
from consolidation.transcripts.events import Event, Source

QUERIES_PER_FETCH = 500
SPARE, LIVE_SPARE = 5, 30
"""This many more events than were asked for are read, since their text can change their order."""
PATIENCE = 2.0
"""Seconds that a live search waits for an ingest, before it uses the index as it stands."""

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Match:
    """An event that bears on a query. Holding every word scores about 1, the phrase over 10."""

    event: Event
    score: float


class EventSearch:
    """Searches the events that were stored when it was made. Use it with the store closed.

    A `live` search answers a question that someone is waiting on: it does not wait out an ingest,
    and it favours the events of a date that the query names.
    """

    def __init__(self, scope: Scope, tally: Tally | None = None, *, live: bool = False) -> None:
        self._scope = scope
        self._live = live
        self._tally = tally or Tally()
        self._embedder = Embedder(scope, self._tally)
        self._searcher = (self._while_ingesting() if live else None) or index_events(scope)

    def frequency(self, word: str) -> int:
        """How many events hold the word, in any of its forms."""
        query = holding(SCHEMA, read_query(word, analyzer()).phrase)
        result = self._mending(lambda: self._searcher.search(query, 1, count=True))
        return int(result.count)  # type: ignore[attr-defined]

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
        (matches,) = self.find_many(
            [query],
            limit=limit,
            sources=sources,
            since=since,
            until=until,
            after=after,
            meaning=meaning,
        )
        return matches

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
        limit = min(limit, self._searcher.num_docs)
        if limit < 1 or not queries:
            return [[] for _ in queries]
        stems, turns = analyzer(), None
        asked = [read_query(query, stems) for query in queries]
        if meaning and (sources is None or Source.USER in sources):
            turns = embedded_turns(
                self._scope,
                self._embedder,
                after=after,
                since=since,
                until=until,
                queries=len(asked),
            )
        filters = _filters(sources, since, until, after)
        return self._mending(lambda: list(self._answers(asked, filters, turns, limit)))

    def _answers(
        self, asked: list[Words], filters: list[Query], turns: Turns | None, limit: int
    ) -> Iterator[list[Match]]:
        ranker = Ranker(NoteKeywordIndex(self._searcher, SCHEMA, filters), turns)
        cosines = cosines_with(turns.vectors if turns else None, asked, self._embedder)
        pool = limit + (LIVE_SPARE if self._live else SPARE)
        kept: dict[int, Event] = {}
        for start in range(0, len(asked), QUERIES_PER_FETCH):
            batch = asked[start : start + QUERIES_PER_FETCH]
            ranked = [
                ranker.rank(words, next(cosines), self._period(words), pool) for words in batch
            ]
            with open_store(self._scope) as db:
                read = scattered_events(
                    db, {n for best in ranked for n, _ in best if n not in kept}
                )
            for words, best in zip(batch, ranked, strict=True):
                matches = [
                    Match(event, on_reading(words, event, score))
                    for number, score in best
                    if (event := kept.get(number) or read.get(number)) and not event.rewound
                ]
                matches = sorted(matches, key=lambda match: -match.score)[:limit]
                kept.update((match.event.id, match.event) for match in matches)
                yield matches

    @cached_property
    def _now(self) -> datetime:
        with open_store(self._scope) as db:
            return clock(db) or datetime.now(UTC)

    def _period(self, words: Words) -> Period | None:
        return named_period(words.text, lambda: self._now) if self._live else None

    def _mending(self, work: Callable[[], T]) -> T:
        def rebuild() -> None:
            self._searcher = index_events(self._scope, rebuild=True)

        return mending(index_folder(self._scope), work, rebuild)

    def _while_ingesting(self) -> Searcher | None:
        """The index as it was last committed, if a writer keeps it for long."""
        with suppress(Timeout), cache_lock(self._scope, NAME).acquire(PATIENCE):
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
