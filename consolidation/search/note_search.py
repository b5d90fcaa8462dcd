"""Find notes and pages through an index on disk, and open only the files that are found."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

import numpy as np

from consolidation.memory.encoding import decode
from consolidation.memory.notes import Note
from consolidation.memory.parsing import checksum, parse
from consolidation.scope import Scope
from consolidation.search.catalogue import NAME, Card, open_catalogue, page_words
from consolidation.search.embeddings import Embedder, cosines_with
from consolidation.search.indexes import mending
from consolidation.search.ranking import PHRASE
from consolidation.search.terms import Words, analyzer, read_query
from consolidation.search.texts import own_words, rank_texts, to_embed
from consolidation.search.vectors import DIMENSIONS, Vectors
from consolidation.tally import Tally
from consolidation.transcripts.redaction import redact


@dataclass(frozen=True, slots=True)
class Passage:
    """A note or page that was found, with its secrets redacted."""

    card: Card
    text: str
    score: float


class NoteIndexSearch:
    """A scope's notes and pages as they were when it was made."""

    def __init__(self, scope: Scope, tally: Tally) -> None:
        self._scope = scope
        self._tally = tally
        self._embedder = Embedder(scope, tally)
        self._bytes = cache(self._read_bytes)
        self._notes = cache(self._read_notes)
        self._cards, self._searcher = open_catalogue(scope, tally, rebuild=False)

    def find_many(
        self,
        queries: Sequence[str],
        *,
        limit: int,
        layers: Collection[str],
        since: datetime | None,
        until: datetime | None,
    ) -> list[list[Passage]]:
        """For each query, the best of the `notes` and `wiki` layers that are asked for."""
        stems = analyzer()
        asked = [read_query(query, stems) for query in queries]
        first = since.timestamp() if since else -np.inf
        last = until.timestamp() if until else np.inf

        def work() -> list[list[Passage]]:
            admitted = np.array(
                [card.layer in layers and first <= card.second <= last for card in self._cards]
            )
            if not admitted.any():
                return [[] for _ in asked]
            cosines = cosines_with(self._vectors(len(asked)), asked, self._embedder)
            ranked = rank_texts(self._searcher, asked, cosines, 2 * limit, admitted)
            return [self._passages(*pair)[:limit] for pair in zip(asked, ranked, strict=True)]

        def rebuild() -> None:
            self._cards, self._searcher = open_catalogue(self._scope, self._tally, rebuild=True)

        return mending(self._scope.cache / NAME, work, rebuild)

    def _passages(self, words: Words, ranked: list[tuple[int, float]]) -> list[Passage]:
        passages = []
        for row, score in ranked:
            if text := self._shown(self._cards[row]):
                spelled = score >= PHRASE and words.spelled_in(text)
                passages.append(Passage(self._cards[row], text, score + PHRASE * spelled))
        return sorted(passages, key=lambda passage: -passage.score)

    def _vectors(self, queries: int) -> Vectors | None:
        rows = [row for row, card in enumerate(self._cards) if card.path]
        rows.sort(key=lambda row: -self._cards[row].second)
        cards = [self._cards[row] for row in rows]
        keys = np.array([card.key for card in cards], np.uint64)
        newest_first = self._embedder.embed_newest(
            keys, lambda due: [self._embedded(cards[number]) for number in due], queries
        )
        if newest_first is None:
            return None
        vectors = np.zeros((len(self._cards), DIMENSIONS), np.float32)
        vectors[rows] = newest_first
        return vectors

    def _shown(self, card: Card) -> str:
        """Nothing, if the file has changed since it was indexed."""
        if card.note == card.path and (
            note := self._notes(card.path, card.checksum).get(card.note)
        ):
            text = own_words(note)
        else:
            text = decode(self._bytes(card.path, card.checksum)).text[card.start : card.end]
        return redact(text, self._scope.options.redact)

    def _embedded(self, card: Card) -> str:
        if card.note and (note := self._notes(card.path, card.checksum).get(card.note)):
            return redact(to_embed(note), self._scope.options.redact)
        return page_words(self._shown(card))

    def _read_bytes(self, path: str, expected: str) -> bytes:
        with suppress(OSError):
            data = (self._scope.root / path).read_bytes()
            if checksum(data).startswith(expected):
                return data
        return b""

    def _read_notes(self, path: str, expected: str) -> dict[str, Note]:
        document = parse(path, self._bytes(path, expected), datetime.now(UTC))
        return {note.id: note for note in document.notes}
