"""Vectors whose products say how alike two passages are: by meaning, rare words and links."""

import math
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from consolidation.search.embeddings import Embedder
from consolidation.search.texts import to_embed
from consolidation.search.vectors import DIMENSIONS, Vectors
from consolidation.stages.wiki.passages import Library, Passage
from consolidation.stages.wiki.vocabulary import telling

MEANING = 0.7
"""Its share of a likeness. The rest is words and links."""
TIME, WEEKS = 0.12, 128
"""What it adds to have been written in the same week or two, and the weeks that are told apart."""
WIDTH = 2048
"""Where there are more shared terms than this, several fall in one column."""
LABEL, LINK = 2.0, 3.0
"""What a word of a name or heading, and a link, weigh against a word of the body."""


@dataclass(frozen=True)
class Sample:
    """What is compared and named: a passage, or a claim that no note holds any more."""

    label: str
    text: str
    embedded: tuple[str, ...]
    bonds: tuple[str, ...] = ()
    """Its file, the files that it links to, the headings above its own, and how its name starts."""
    headings: tuple[str, ...] = ()
    written: datetime | None = None
    bulk: float = 1

    @cached_property
    def weights(self) -> dict[str, float]:
        body = {term: 1 + math.log(n) / 2 for term, n in Counter(telling(self.text)).items()}
        return body | {term: body.get(term, 0) / 2 + LABEL for term in telling(self.label)}


def sample_of(library: Library, passage: Passage) -> Sample:
    first, notes = passage.notes[0], passage.notes
    linked = [path for note in notes for path in library.linked(note)]
    above = [f"{first.path}#{heading}" for heading in first.headings[1:-1]]
    own = [first.path] if first.is_file or len(notes) > 1 else []
    label = library.subject(first)
    context = library.context(first) if label == library.label(first) else (label,)
    family = [f"{term}-" for term in telling(label)[:1] if first.is_file]
    return Sample(
        label=label,
        text="\n".join(map(library.said, notes)),
        embedded=tuple(library.mask(to_embed(replace(n, headings=context))) for n in notes),
        bonds=(*own, *family, *linked, *above),
        headings=tuple(map(library.mask, first.headings)),
        written=first.written or first.dated,
        bulk=passage.bulk,
    )


class Likeness:
    """`rows` has a vector for each sample. Without the embedding model, words alone decide."""

    def __init__(self, samples: Sequence[Sample], embedder: Embedder) -> None:
        self.samples, self.embedder = samples, embedder
        self.holders = Counter(term for sample in samples for term in sample.weights)
        self.meanings = self._meanings()
        read = self.meanings.any(axis=1, keepdims=True)
        # Words alone give lower products than meaning does, so they are stretched to its scale.
        share = np.where(read, 1 - MEANING, 1.6).astype(np.float32)
        self.rows: Vectors = np.hstack(
            [
                self.meanings * np.float32(MEANING**0.5),
                self._words() * np.sqrt(share),
                self._times(),
            ]
        )
        self.bulks = np.array([sample.bulk for sample in samples], np.float32)

    def rarity(self, term: str) -> float:
        return math.log((len(self.samples) + 2) / (self.holders[term] + 1))

    def fits(self, names: Sequence[str], rows: Sequence[int]) -> list[float]:
        """The cosine of each name with the meaning of these rows. Empty if they have none."""
        centre = _unit(self.meanings[list(rows)].mean(axis=0, keepdims=True))[0]
        vectors = self.embedder.embed(names) if names and centre.any() else None
        return [] if vectors is None else list(map(float, vectors @ centre))

    def _meanings(self) -> Vectors:
        meanings = np.zeros((len(self.samples), DIMENSIONS), np.float32)
        texts = [
            (row, text)
            for row, sample in enumerate(self.samples)
            for text in sample.embedded
            if 2 * len(text.encode("ascii", "ignore")) > len(text)  # It knows one script.
        ]
        vectors = self.embedder.embed([text for _, text in texts]) if texts else None
        if vectors is None:
            return meanings
        # What all notes share, such as their turn of phrase, says nothing of their subjects.
        common = vectors.sum(axis=0) / (len(vectors) + 50)
        np.add.at(meanings, [row for row, _ in texts], vectors - common)
        return _unit(meanings)

    def _times(self) -> Vectors:
        """Notes from one stretch of work tend to be on one matter, unless all are from it."""
        weeks = np.array(
            [s.written.timestamp() / 604_800 if s.written else 0 for s in self.samples]
        )
        apart = (weeks[:, None] - np.arange(WEEKS) + WEEKS / 2) % WEEKS - WEEKS / 2
        bumps, known = _unit(np.exp(-(apart**2) / 1.5)), weeks[:, None] > 0
        usual = (bumps * known).sum(axis=0) / max(known.sum(), 1)
        return np.asarray((bumps - usual) * known * TIME**0.5, np.float32)

    def _words(self) -> Vectors:
        bonds = Counter(bond for sample in self.samples for bond in set(sample.bonds))
        shared = sorted(term for term, count in (self.holders + bonds).items() if count > 1)
        columns = {
            term: n if len(shared) <= WIDTH else zlib.crc32(term.encode()) % WIDTH
            for n, term in enumerate(shared)
        }
        rarity = {term: self.rarity(term) for term in self.holders}
        rarity |= {bond: math.log((len(self.samples) + 2) / n) for bond, n in bonds.items()}
        rows = np.zeros((len(self.samples), min(len(shared), WIDTH)), np.float32)
        for row, sample in enumerate(self.samples):
            weights = sample.weights | {bond: LINK for bond in sample.bonds if bond in columns}
            scores = {term: weight * rarity[term] for term, weight in weights.items()}
            # A word that no other passage has still counts, a little, against every likeness.
            length = math.hypot(*(s if t in columns else s / 2 for t, s in scores.items()))
            for term in filter(columns.__contains__, scores):
                rows[row, columns[term]] = scores[term] / length
        return rows


def _unit(vectors: NDArray[np.floating]) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)
