"""Find notes and wiki pages by keyword and by meaning.

The keyword index is built in memory for each search, so it is never stale. Only the vectors are
cached. Scores are on the same scale as those of events.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from tantivy import Document, Index, Query, SchemaBuilder

from consolidation.memory import Memory, load_memory
from consolidation.memory.notes import Note, Part
from consolidation.scope import Scope
from consolidation.search.embeddings import Embedder
from consolidation.search.indexes import FIELD, TOKENIZER, KeywordScorer, configured
from consolidation.search.model import Vectors
from consolidation.search.ranking import MEANING, PHRASE, SESSION, closeness, with_spelling
from consolidation.tally import Tally
from consolidation.text.keywords import ParsedQuery, analyzer, encodable, read_query, spaced
from consolidation.text.markdown import without_targets
from consolidation.transcripts.batch import hash64
from consolidation.transcripts.redaction import redact

_HEAP_BYTES = 32_000_000
_RELATED_COSINE = 0.25
"""The cosine at which a note is found. It is below a turn's, since notes hold no small talk."""
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_SCHEMA = (
    SchemaBuilder()
    .add_text_field(FIELD, tokenizer_name=TOKENIZER)
    .add_integer_field("row", indexed=True, fast=True)
    .build()
)


def own_words(note: Note) -> str:
    """Return the note's body, after its description if that says something else."""
    described = [claim.text for claim in note.claims if claim.part is Part.DESCRIPTION]
    return "\n".join([*described, note.text])


def to_embed(note: Note) -> str:
    """Return the text of a note's vector. Its index line is left out, as that often changes."""
    return "\n".join([*(note.headings or [note.title]), own_words(note)])


@dataclass(frozen=True, slots=True)
class NoteMatch:
    note: Note
    score: float


class NoteSearch:
    """Searches the notes of a memory that is already loaded, as a night does."""

    def __init__(self, memory: Memory, tally: Tally | None = None, *, scope: Scope) -> None:
        self._notes = sorted(memory.notes, key=lambda note: _written(note, memory), reverse=True)
        texts = [_note_text(note, memory) for note in self._notes]
        self._index = _TextIndex(texts, memory, scope, tally)

    def find_many(self, queries: Sequence[str], limit: int = 10) -> list[list[NoteMatch]]:
        """Return the best notes for each query. Of two that score the same, the newer is first."""
        ranked = self._index.rank(queries, limit, range(len(self._notes)))
        return [[NoteMatch(self._notes[row], score) for row, score in best] for _, best in ranked]


@dataclass(frozen=True, slots=True)
class MemoryMatch:
    """A note or page that a query found, with its secrets redacted."""

    path: str
    note: str
    """The note's id. It is empty for a page."""
    time: datetime
    text: str
    score: float


class MemorySearch:
    """Searches a scope's notes and pages, to show them to a person or an agent."""

    def __init__(self, scope: Scope, tally: Tally) -> None:
        scope.make_state()  # A large memory is then cached, and not parsed for each search.
        memory = load_memory(scope, tally)
        self._secrets = scope.options.redact
        self._texts = [_note_text(note, memory) for note in memory.notes]
        self._texts += (_page_text(path, memory) for path in memory.pages)
        self._index = _TextIndex(self._texts, memory, scope, tally)

    def find_many(
        self,
        queries: Sequence[str],
        *,
        limit: int,
        layers: Collection[str],
        since: datetime | None,
        until: datetime | None,
    ) -> list[list[MemoryMatch]]:
        """Return the best texts for each query, from the layers `notes` and `wiki` if given."""
        rows = [
            row
            for row, text in enumerate(self._texts)
            if ("notes" if text.note else "wiki") in layers
            and (since or text.time) <= text.time <= (until or text.time)
        ]
        ranked = self._index.rank(queries, 2 * limit, rows)  # Spelling may change their order.
        return [self._matches(query, best)[:limit] for query, best in ranked]

    def _matches(self, query: ParsedQuery, best: list[tuple[int, float]]) -> list[MemoryMatch]:
        matches = []
        for row, score in best:
            text = self._texts[row]
            if shown := redact(text.shown, self._secrets):
                score = with_spelling(query, shown, score)
                matches.append(MemoryMatch(text.path, text.note, text.time, shown, score))
        return sorted(matches, key=lambda match: -match.score)


@dataclass(frozen=True, slots=True)
class _Text:
    """A note or page, in the forms in which it is indexed, embedded and shown."""

    path: str
    note: str
    time: datetime
    indexed: str
    embedded: str
    shown: str


def _note_text(note: Note, memory: Memory) -> _Text:
    file = memory.documents[note.path].text
    shown = own_words(note) if note.id == note.path else file[note.start : note.end]
    time = _to_second(_written(note, memory))
    return _Text(note.path, note.id, time, note.searchable, to_embed(note), shown)


def _page_text(path: str, memory: Memory) -> _Text:
    page = memory.documents[path]
    words = without_targets(_COMMENT.sub("", page.text))
    return _Text(path, "", _to_second(page.modified), words, words, page.text)


def _written(note: Note, memory: Memory) -> datetime:
    """Return the date that the note gives itself, or else its file's."""
    return note.written or note.dated or memory.documents[note.path].modified


def _to_second(time: datetime) -> datetime:
    return time.astimezone(UTC).replace(microsecond=0)


class _TextIndex:
    """Ranks a list of texts. Their secrets are redacted before they are indexed or embedded."""

    def __init__(
        self, texts: Sequence[_Text], memory: Memory, scope: Scope, tally: Tally | None
    ) -> None:
        self._texts = texts
        self._secrets = scope.options.redact
        self._embedder = Embedder(scope, tally)
        indexed = [encodable(text.indexed) for text in texts]
        if any(file.secret_line for file in memory.documents.values()):
            indexed = [redact(text, self._secrets) for text in indexed]
        index = configured(Index(_SCHEMA))
        with index.writer(_HEAP_BYTES, 1) as writer:
            for row, words in enumerate(indexed):
                document = Document()
                document.add_text(FIELD, spaced(words))
                document.add_integer("row", row)
                writer.add_document(document)
        index.reload()
        self._searcher = index.searcher()

    def rank(
        self, queries: Sequence[str], limit: int, rows: Sequence[int]
    ) -> Iterator[tuple[ParsedQuery, list[tuple[int, float]]]]:
        """Yield each query, parsed, with the best of these rows and their scores."""
        stems, total = analyzer(), len(self._texts)
        asked = [read_query(query, stems) for query in queries]
        if limit < 1 or not asked or not rows:
            yield from ((query, []) for query in asked)
            return
        filters = [Query.term_set_query(_SCHEMA, "row", rows)] if len(rows) < total else []
        keywords, width = KeywordScorer(self._searcher, _SCHEMA, filters), min(5 * limit, total)
        admitted = np.isin(np.arange(total), rows)
        cosines = self._embedder.cosines([query.text for query in asked], self._vectors(len(asked)))
        for query, near in zip(asked, cosines, strict=True):
            scores, best = np.zeros(total), keywords.with_any_word(query, width)
            scores[keywords.values(best, "row")] = [score for score, _ in best]
            scores /= keywords.full_score(query)
            scores[keywords.values(keywords.with_phrase(query.phrase, width), "row")] += PHRASE
            is_found = scores > 0
            if near is not None:
                is_found |= (near >= _RELATED_COSINE) & admitted
                scores += (MEANING + SESSION) * closeness(near)  # A text is its own session.
            found = np.flatnonzero(is_found)
            top = found[np.argsort(-scores[found], kind="stable")[:limit]]
            yield query, list(zip(top.tolist(), scores[top].tolist(), strict=True))

    def _vectors(self, queries: int) -> Vectors | None:
        if not self._embedder.available:
            return None
        order = sorted(range(len(self._texts)), key=lambda row: self._texts[row].time, reverse=True)
        texts = [self._texts[row].embedded for row in order]
        vectors = self._embedder.embed_newest(
            list(map(hash64, texts)),
            lambda due: [redact(texts[number], self._secrets) for number in due],
            queries,
        )
        return None if vectors is None else vectors[np.argsort(order)]
