"""Find notes and pages through an index on disk, and open only the files that are found."""

import json
import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

import numpy as np
from tantivy import Searcher

from consolidation.language import digest
from consolidation.memory import Memory, load_memory
from consolidation.memory.encoding import decode
from consolidation.memory.files import fingerprint
from consolidation.memory.notes import Note
from consolidation.memory.parsing import checksum, parse
from consolidation.scope import Scope
from consolidation.search import indexes
from consolidation.search.embeddings import Embedder, cosines_with, text_key
from consolidation.search.ranking import PHRASE
from consolidation.search.terms import Words, analyzer, read_query
from consolidation.search.texts import SCHEMA, fill, own_words, rank_texts, to_embed, written
from consolidation.search.vectors import Vectors
from consolidation.tally import Tally
from consolidation.transcripts.redaction import redact

NAME = "notes"
CHECKED_DIGITS = 12

_MARKUP = re.compile(r"<!--.*?-->|(?<=\])\([^)\n]*\)", re.DOTALL)


class Card(NamedTuple):
    """Where a note or page is. A page has no note id."""

    path: str
    note: str
    start: int
    end: int
    checksum: str
    second: int
    key: int

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(self.second, UTC)


@dataclass(frozen=True, slots=True)
class Passage:
    """A note or page that was found, with its secrets redacted."""

    card: Card
    text: str
    score: float


class Shelf:
    """A scope's notes and pages as they were when it was made. Any edit renews the index."""

    def __init__(self, scope: Scope, tally: Tally) -> None:
        self._scope = scope
        self._tally = tally
        self._folder = scope.cache / NAME
        self._embedder = Embedder(scope, tally)
        self._bytes = cache(self._read_bytes)
        self._notes = cache(self._read_notes)
        self._cards, self._searcher = self._open(rebuild=False)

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
                [
                    ("notes" if card.note else "wiki") in layers and first <= card.second <= last
                    for card in self._cards
                ]
            )
            if not admitted.any():
                return [[] for _ in asked]
            cosines = cosines_with(self._vectors(len(asked)), asked, self._embedder)
            ranked = rank_texts(self._searcher, asked, cosines, 2 * limit, admitted)
            return [self._passages(*pair)[:limit] for pair in zip(asked, ranked, strict=True)]

        def rebuild() -> None:
            self._cards, self._searcher = self._open(rebuild=True)

        return indexes.mending(self._folder, work, rebuild)

    def _passages(self, words: Words, ranked: list[tuple[int, float]]) -> list[Passage]:
        passages = []
        for row, score in ranked:
            if text := self._shown(self._cards[row]):
                spelled = score >= PHRASE and words.spelled_in(text)
                passages.append(Passage(self._cards[row], text, score + PHRASE * spelled))
        return sorted(passages, key=lambda passage: -passage.score)

    def _vectors(self, queries: int) -> Vectors | None:
        keys = np.array([card.key for card in self._cards], np.uint64)
        return self._embedder.embed_newest(
            keys, lambda rows: [self._embedded(self._cards[row]) for row in rows], queries
        )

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
        return _MARKUP.sub("", self._shown(card))

    def _read_bytes(self, path: str, expected: str) -> bytes:
        with suppress(OSError):
            data = (self._scope.root / path).read_bytes()
            if checksum(data).startswith(expected):
                return data
        return b""

    def _read_notes(self, path: str, expected: str) -> dict[str, Note]:
        document = parse(path, self._bytes(path, expected), datetime.now(UTC))
        return {note.id: note for note in document.notes}

    def _open(self, *, rebuild: bool) -> tuple[list[Card], Searcher]:
        """The catalogue is written last, so an index that has one is whole."""
        scope, catalogue = self._scope, self._folder / "catalogue"
        with indexes.cache_lock(scope, NAME):
            stamp = digest(fingerprint(scope), *scope.options.redact)
            with suppress(OSError, zlib.error, indexes.UnusableIndexError):
                stamped, rows = json.loads(zlib.decompress(catalogue.read_bytes()))
                if stamped == stamp and not rebuild:
                    searcher = indexes.open_index(self._folder, SCHEMA).searcher()
                    return list(map(Card._make, rows)), searcher
            listed = sorted(_list(load_memory(scope, self._tally)), key=lambda row: -row[0].second)
            cards = [card for card, _ in listed]
            indexes.make_cache(scope)
            with indexes.explained(self._folder):
                texts = (redact(text, scope.options.redact) for _, text in listed)
                searcher = fill(indexes.new_index(self._folder, SCHEMA), texts)
            catalogue.write_bytes(zlib.compress(json.dumps([stamp, cards]).encode(), 1))
            indexes.make_private(self._folder)
            return cards, searcher


def _list(memory: Memory) -> Iterator[tuple[Card, str]]:
    """Each note and page, with the text that it is found by."""
    for note in memory.notes:
        check = memory.documents[note.path].checksum[:CHECKED_DIGITS]
        second, key = int(written(note, memory).timestamp()), text_key(to_embed(note))
        yield Card(note.path, note.id, note.start, note.end, check, second, key), note.searchable
    for path, text in memory.pages.items():
        page, words = memory.documents[path], _MARKUP.sub("", text)
        check, second = page.checksum[:CHECKED_DIGITS], int(page.modified.timestamp())
        yield Card(path, "", 0, len(text), check, second, text_key(words)), words
