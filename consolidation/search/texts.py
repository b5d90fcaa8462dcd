"""Rank notes or pages, which stand alone, by their words and their meaning."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

import numpy as np
from numpy.typing import NDArray
from tantivy import Document, Index, Query, SchemaBuilder, Searcher

from consolidation.memory import Memory
from consolidation.memory.notes import Note, Part
from consolidation.search.note_keywords import NoteKeywordIndex
from consolidation.search.ranking import MEANING, PHRASE, SESSION, closeness
from consolidation.search.terms import FIELD, TOKENIZER, Words, encodable, spaced
from consolidation.search.vectors import Vectors

HEAP_BYTES = 32_000_000
RELATED = 0.25
"""The cosine at which a note bears on a query. It is below a turn's, as notes hold no chatter."""

SCHEMA = (
    SchemaBuilder()
    .add_text_field(FIELD, tokenizer_name=TOKENIZER)
    .add_integer_field("row", indexed=True, fast=True)
    .build()
)


def written(note: Note, memory: Memory) -> datetime:
    """The date that the note gives itself, or else its file's."""
    return note.written or note.dated or memory.documents[note.path].modified


def own_words(note: Note) -> str:
    """The body, after the description if that says something else."""
    described = [claim.text for claim in note.claims if claim.part is Part.DESCRIPTION]
    return "\n".join([*described, note.text])


def to_embed(note: Note) -> str:
    """What the note's own file says of it, so that a new index line costs no new vector."""
    return "\n".join([*(note.headings or [note.title]), own_words(note)])


def fill(
    index: Index, texts: Iterable[str], *, first: int = 0, withdrawn: Sequence[int] = ()
) -> Searcher:
    """Index the texts as the rows from `first` on, and take out the withdrawn rows."""
    with index.writer(HEAP_BYTES, 1) as writer:
        if withdrawn:
            writer.delete_documents_by_query(Query.term_set_query(SCHEMA, "row", withdrawn))
        for row, text in enumerate(texts, first):
            document = Document()
            document.add_text(FIELD, spaced(encodable(text)))
            document.add_integer("row", row)
            writer.add_document(document)
    index.reload()
    return index.searcher()


def rank_texts(
    searcher: Searcher,
    asked: Sequence[Words],
    cosines: Iterable[Vectors | None],
    limit: int,
    admitted: NDArray[np.bool_] | None = None,
) -> Iterator[list[tuple[int, float]]]:
    """For each query, the best of the admitted rows, with scores on the scale of events'."""
    total, filters = searcher.num_docs if admitted is None else len(admitted), []
    if admitted is not None and np.count_nonzero(admitted) < searcher.num_docs:
        filters = [Query.term_set_query(SCHEMA, "row", np.flatnonzero(admitted).tolist())]
    lexicon = NoteKeywordIndex(searcher, SCHEMA, filters)
    width = max(min(5 * limit, total), 1)
    for words, near in zip(asked, cosines, strict=True):
        scores = np.zeros(total)
        best, exact = lexicon.best(words, width), lexicon.holding(words.phrase, width)
        scores[lexicon.numbers(best, "row")[0]] = [score for score, _ in best]
        scores /= lexicon.full_marks(words)
        scores[lexicon.numbers(exact, "row")[0]] += PHRASE
        bears = scores > 0
        if near is not None:
            bears |= (near >= RELATED) & (True if admitted is None else admitted)
            scores += (MEANING + SESSION) * closeness(near)
        rows = np.flatnonzero(bears)
        rows = rows[np.argsort(-scores[rows], kind="stable")[:limit]]
        yield list(zip(rows.tolist(), scores[rows].tolist(), strict=True))
