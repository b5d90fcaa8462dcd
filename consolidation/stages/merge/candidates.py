"""Which notes may be merged at all, and which of them are alike enough to ask about."""

import posixpath
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from consolidation.memory import Memory
from consolidation.memory.hermes import as_paragraphs
from consolidation.memory.layout import INDEX, OVERFLOW
from consolidation.memory.notes import Document, Note
from consolidation.night_context import NightContext
from consolidation.search.texts import to_embed
from consolidation.search.vectors import Vectors
from consolidation.stages.merge.sequences import runs
from consolidation.text.statements import senses
from consolidation.text.words import normal
from consolidation.transcripts.redaction import redact_all

NEIGHBOURS = 4
ALIKE_IN_WORDS = 0.2
"""The cosine of two notes' terms, rare ones counting most, that nominates without the model."""
ALIKE = 0.5
"""That cosine plus the cosine of their meanings."""
MOST_CLAIMS = 200
"""A longer note is a document, and comparing two costs the product of their lengths."""

_BUCKETS = 2048
_ROWS_PER_PRODUCT = 500
_NO_STATEMENT = re.compile(r"\s*(?:\d+[.)]\s|[|><]|```|~~~)| {4}|\t")
_STEP_FILE = re.compile(r"(?<![a-z])step[-_ ]?\d", re.IGNORECASE)
_BULLET = re.compile(r"\s*[-*+]\s")


def is_whole(memory: Memory, note: Note) -> bool:
    """Whether the note is all that its file holds, but for front matter or one heading."""
    document = memory.documents[note.path]
    if note.is_file or len(document.notes) > 1:
        return note.is_file
    rest = document.text[: note.start] + document.text[note.end :]
    is_index = posixpath.basename(note.path).lower() in (INDEX.lower(), OVERFLOW.lower())
    return not is_index and bool(re.fullmatch(r"\s*(?:#+ .*)?\s*", rest))


def circles(memory: Memory) -> list[list[Note]]:
    """Notes that share their context: the topic files of a folder, or the items of one list.

    Under another heading or lead-in the same words are about something else, and on another day
    they are another event.
    """
    folders: dict[str, list[Note]] = defaultdict(list)
    items: dict[str, dict[str, Note]] = defaultdict(dict)
    for note in memory.notes:
        if note.instruction or note.dated or not 0 < len(note.body_claims) <= MOST_CLAIMS:
            continue
        if not is_whole(memory, note):
            items[note.path][note.id] = note
        elif not _STEP_FILE.search(note.path):
            folders[posixpath.dirname(note.path)].append(note)
    return [
        *folders.values(),
        *(
            [own[note.id] for note in run if note.id in own]
            for path, own in items.items()
            for lead_in, listed in _lists(memory.documents[path])
            for run in runs(listed, lead_in)
        ),
    ]


def _lists(document: Document) -> list[tuple[str, list[Note]]]:
    """Each unbroken run of bullets or paragraphs, with the title and line that introduce it."""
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
    """Each copy of a text with the next, and then the nearest texts, one note standing for each."""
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
    """Each fresh note with its nearest few, the most alike first."""
    rows = np.array([row for row, note in enumerate(notes) if note.id in fresh])
    if len(notes) < 2 or not len(rows):
        return []
    secrets = context.scope.options.redact
    spelled = _term_vectors(notes)
    meant = context.embedder.embed(redact_all(list(map(to_embed, notes)), secrets))
    count = min(NEIGHBOURS, len(notes) - 1)
    found: dict[tuple[int, int], float] = {}
    for start in range(0, len(rows), _ROWS_PER_PRODUCT):
        batch = rows[start : start + _ROWS_PER_PRODUCT]
        scores = spelled[batch] @ spelled.T
        if meant is not None:
            scores += meant[batch] @ meant.T
        scores[np.arange(len(batch)), batch] = -1
        nearest = np.argpartition(-scores, count - 1, axis=1)[:, :count]
        best = np.take_along_axis(scores, nearest, axis=1)
        for row, rank in np.argwhere(best >= (ALIKE_IN_WORDS if meant is None else ALIKE)):
            one, other = sorted((int(batch[row]), int(nearest[row, rank])))
            found[one, other] = round(float(best[row, rank]), 4)
    return [(notes[a], notes[b]) for a, b in sorted(found, key=lambda pair: (-found[pair], pair))]


def _term_vectors(notes: Sequence[Note]) -> Vectors:
    """A unit row of hashed terms for each note. Signs make collisions cancel out."""
    held = [senses(note.text) for note in notes]
    counts = Counter(term for terms in held for term in terms)
    cells = [(row, zlib.crc32(t.encode()), counts[t]) for row, ts in enumerate(held) for t in ts]
    vectors = np.zeros((len(notes), _BUCKETS), np.float32)
    if cells:
        rows, hashes, spread = np.array(cells, np.int64).T
        weights = np.log(1 + max(len(notes), 20) / spread) * (1 - 2 * (hashes >> 31))
        np.add.at(vectors, (rows, hashes % _BUCKETS), weights)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return vectors
