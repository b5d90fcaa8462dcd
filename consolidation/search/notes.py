"""Find notes in a memory that is already loaded, as a night does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from consolidation.memory import Memory
from consolidation.memory.notes import Note
from consolidation.scope import Scope
from consolidation.search.embeddings import Embedder, cosines_with, text_key
from consolidation.search.indexes import memory_index
from consolidation.search.terms import analyzer, read_query
from consolidation.search.texts import SCHEMA, fill, rank_texts, to_embed, written
from consolidation.search.vectors import Vectors
from consolidation.tally import Tally
from consolidation.transcripts.redaction import redact


@dataclass(frozen=True, slots=True)
class NoteMatch:
    """A note that bears on a query. Holding every word scores about 1, the phrase over 10."""

    note: Note
    score: float


class NoteSearch:
    """Searches by keyword. Given the `scope`, whose cache keeps the vectors, also by meaning."""

    def __init__(
        self, memory: Memory, tally: Tally | None = None, *, scope: Scope | None = None
    ) -> None:
        self._notes = sorted(memory.notes, key=lambda note: written(note, memory), reverse=True)
        self._secrets = scope.options.redact if scope else ()
        self._embedder = Embedder(scope, tally) if scope else None
        texts = (redact(note.searchable, self._secrets) for note in self._notes)
        self._searcher = fill(memory_index(SCHEMA), texts)

    def find(self, query: str, limit: int = 10) -> list[NoteMatch]:
        """The best notes first."""
        return self.find_many([query], limit)[0]

    def find_many(self, queries: Sequence[str], limit: int = 10) -> list[list[NoteMatch]]:
        """What `find` gives for each query, embedded in bulk."""
        if limit < 1 or not queries or not self._notes:
            return [[] for _ in queries]
        stems = analyzer()
        asked = [read_query(query, stems) for query in queries]
        cosines = cosines_with(self._vectors(len(asked)), asked, self._embedder)
        return [
            [NoteMatch(self._notes[row], score) for row, score in best]
            for best in rank_texts(self._searcher, asked, cosines, limit)
        ]

    def _vectors(self, queries: int) -> Vectors | None:
        if not self._embedder or not self._embedder.available:
            return None
        keys = np.array([text_key(to_embed(note)) for note in self._notes], np.uint64)

        def read(rows: list[int]) -> list[str]:
            return [redact(to_embed(self._notes[row]), self._secrets) for row in rows]

        return self._embedder.embed_newest(keys, read, queries)
