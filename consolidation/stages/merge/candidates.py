"""Which notes may be merged at all, and which of them are alike enough to ask about."""

import posixpath
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from consolidation.memory import Memory
from consolidation.memory.hosts.hermes import as_paragraphs
from consolidation.memory.hosts.layout import INDEX, OVERFLOW
from consolidation.memory.notes import Document, Note
from consolidation.night_context import NightContext
from consolidation.search.model import Vectors
from consolidation.search.notes import to_embed
from consolidation.text.hashing import normal
from consolidation.text.markdown import comparable_items
from consolidation.text.tokens import idf, senses
from consolidation.transcripts.redaction import redact

NEIGHBOURS = 4
ALIKE_IN_WORDS = 0.2
"""Without embeddings, a pair needs this cosine of its terms, in which rare ones count most."""
ALIKE = 0.5
"""With embeddings, it needs this sum of that cosine and the cosine of their vectors."""
MOST_CLAIMS = 200
"""A longer note is a document, and comparing two costs the product of their lengths."""

_BUCKETS = 2048
_ROWS_PER_PRODUCT = 500
_NO_STATEMENT = re.compile(r"\s*(?:\d+[.)]\s|[|><]|```|~~~)| {4}|\t")
_STEP_FILE = re.compile(r"(?<![a-z])step[-_ ]?\d", re.IGNORECASE)
_BULLET = re.compile(r"\s*[-*+]\s")


def fills_file(memory: Memory, note: Note) -> bool:
    """Whether the note is all that its file holds, but for front matter or one heading."""
    document = memory.documents[note.path]
    if note.is_file or len(document.notes) > 1:
        return note.is_file
    rest = document.text[: note.start] + document.text[note.end :]
    is_index = posixpath.basename(note.path).lower() in (INDEX.lower(), OVERFLOW.lower())
    return not is_index and bool(re.fullmatch(r"\s*(?:#+ .*)?\s*", rest))


def comparable_sets(memory: Memory) -> list[list[Note]]:
    """Return the sets of notes that may merge: a folder's topic files, or one list's items.

    Under another heading or lead-in the same words are about something else, and on another day
    they are another event.
    """
    folders: dict[str, list[Note]] = defaultdict(list)
    items: dict[str, dict[str, Note]] = defaultdict(dict)
    for note in memory.notes:
        if note.instruction or note.dated or not 0 < len(note.body_claims) <= MOST_CLAIMS:
            continue
        if not fills_file(memory, note):
            items[note.path][note.id] = note
        elif not _STEP_FILE.search(note.path):
            folders[posixpath.dirname(note.path)].append(note)
    found = list(folders.values())
    for path, eligible in items.items():
        for lead_in, listed in _lists(memory.documents[path]):
            for places in comparable_items([note.text for note in listed], lead_in):
                found.append([eligible[listed[n].id] for n in places if listed[n].id in eligible])
    return found


def _lists(document: Document) -> list[tuple[str, list[Note]]]:
    """Return each unbroken run of bullets or paragraphs, with the text that introduces it."""
    entries, text = {entry.start for entry in document.entries}, as_paragraphs(document.text)
    found: list[tuple[str, list[Note]]] = []
    end, was_bullet = 0, False
    for before, note in zip([None, *document.notes], document.notes, strict=False):
        bullet = bool(_BULLET.match(note.text))
        if note.start in entries:
            end = note.end
        elif not _NO_STATEMENT.match(note.text) and (bullet or note.text.endswith((".", "。"))):
            if not found or bullet != was_bullet or text[end : note.start].strip():
                line = before.text if before and before.headings == note.headings else ""
                found.append((f"{note.title}\n{line}", []))
            end, was_bullet = note.end, bullet
            found[-1][1].append(note)
    return found


def nominate(
    context: NightContext, notes: Sequence[Note], fresh: Collection[str]
) -> list[tuple[Note, Note]]:
    """Return the pairs worth asking about, each with a `fresh` note or a copy of one.

    Each exact copy is paired with the next. The first copy stands for them all among the rest.
    """
    if not any(note.id in fresh for note in notes):
        return []
    copies = defaultdict(list)
    for note in notes:
        copies[normal(note.text)].append(note)
    renewed = [same for same in copies.values() if any(note.id in fresh for note in same)]
    firsts = [same[0] for same in copies.values()]
    nearest = _nearest(context, firsts, {same[0].id for same in renewed})
    return [*(pair for same in renewed for pair in pairwise(same)), *nearest]


def _nearest(
    context: NightContext, notes: Sequence[Note], fresh: Collection[str]
) -> list[tuple[Note, Note]]:
    """Pair each fresh note with its nearest few, the most alike first."""
    rows = np.array([row for row, note in enumerate(notes) if note.id in fresh])
    if len(notes) < 2:
        return []
    secrets = context.scope.options.redact
    by_terms = _term_vectors(notes)
    by_meaning = context.embedder.embed([redact(to_embed(note), secrets) for note in notes])
    count = min(NEIGHBOURS, len(notes) - 1)
    found: dict[tuple[int, int], float] = {}
    for start in range(0, len(rows), _ROWS_PER_PRODUCT):
        batch = rows[start : start + _ROWS_PER_PRODUCT]
        scores = by_terms[batch] @ by_terms.T
        if by_meaning is not None:
            scores += by_meaning[batch] @ by_meaning.T
        scores[np.arange(len(batch)), batch] = -1
        nearest = np.argpartition(-scores, count - 1, axis=1)[:, :count]
        best = np.take_along_axis(scores, nearest, axis=1)
        for row, rank in np.argwhere(best >= (ALIKE_IN_WORDS if by_meaning is None else ALIKE)):
            one, other = sorted((int(batch[row]), int(nearest[row, rank])))
            found[one, other] = round(float(best[row, rank]), 4)
    return [(notes[a], notes[b]) for a, b in sorted(found, key=lambda pair: (-found[pair], pair))]


def _term_vectors(notes: Sequence[Note]) -> Vectors:
    """Return a unit vector of hashed terms for each note. Signs make collisions cancel out."""
    held = [senses(note.text) for note in notes]
    counts = Counter(term for terms in held for term in terms)
    vectors = np.zeros((len(notes), _BUCKETS), np.float32)
    for row, terms in enumerate(held):
        for term in terms:
            code, weight = zlib.crc32(term.encode()), idf(max(len(notes), 20), counts[term])
            vectors[row, code % _BUCKETS] += -weight if code >> 31 else weight
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return vectors
