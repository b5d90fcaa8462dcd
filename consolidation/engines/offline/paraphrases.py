"""Whether two notes that each have words of their own say the same thing."""

import re
from collections import defaultdict
from functools import cached_property

from consolidation.engines.desk import Desk
from consolidation.engines.statements import Reading, plain_words, read, senses
from consolidation.engines.vocabulary import sense
from consolidation.memory.notes import Note

SHARED = 0.4
"""The share of the lesser note's terms that must stand in the other as they are."""
COVERED = 0.75
"""The share that must stand there as they are or in related words."""
RELATED = 0.4
"""The cosine at which two words are related."""
CLOSE = 0.6
"""The cosine of the lesser note with the other, or with the sentence of it that is most alike."""
TELLING = 2
"""How many of the shared terms must be found in hardly any other note."""

_SENTENCE = re.compile(r"[.!][\"')*_]*$")


class Paraphrases:
    """Needs the embedding model. Without it, nothing matches."""

    def __init__(self, desk: Desk) -> None:
        self.desk = desk

    @cached_property
    def _holders(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for note in self.desk.memory.notes:
            for term in senses(note.text):
                found[term].add(note.id)
        return found

    def match(self, fuller: Note, lesser: Note) -> bool:
        """The items of one list were written side by side, so other words mean another point."""
        ours, theirs = read(lesser.text), read(fuller.text)
        if lesser.path == fuller.path or ours.terms <= theirs.terms:
            return False
        if _has_own_value(ours, theirs) and _has_own_value(theirs, ours):
            return False
        if not all(_SENTENCE.search(reading.statements[0].text) for reading in (ours, theirs)):
            return False
        return self._overlap(fuller.text, lesser.text) and self._related(fuller.text, lesser.text)

    def _overlap(self, fuller: str, lesser: str) -> bool:
        """They share rare terms, and more than the names and paths that they speak of."""
        ours, theirs = read(lesser), read(fuller)
        shared = ours.terms & theirs.terms
        exact = [senses(v.text) for v in ours.values & theirs.values if v.kind == "literal"]
        plain = shared.difference(*exact)
        if len(shared) < SHARED * len(ours.terms) and not (exact and len(plain) >= 2):
            return False
        if plain <= _names(lesser) & _names(fuller):
            return False
        alike = set.intersection(*(self._holders[term] for term in shared))
        rare = {term for term in shared if len(self._holders[term]) <= max(len(alike), 2) + 1}
        return len(plain & rare) + sum(bool(terms & rare) for terms in exact) >= TELLING

    def _related(self, fuller: str, lesser: str) -> bool:
        """They are close, and nearly every own word of one has a relative in the other."""
        ours, theirs = read(lesser), read(fuller)
        own, other = _own_words(lesser, theirs), _own_words(fuller, ours)
        twin = theirs.counterpart(ours.statements[0])
        if not twin or not other or 4 * len(twin.terms & ours.terms) < len(twin.terms):
            return False
        vectors = self.desk.embedder.embed([lesser, fuller, twin.text, *own, *other])
        if vectors is None or (vectors[1:3] @ vectors[0]).max() < CLOSE:
            return False
        nearest = (vectors[3 : 3 + len(own)] @ vectors[3 + len(own) :].T).max(axis=1)
        return int((nearest < RELATED).sum()) <= (1 - COVERED) * len(ours.terms)


def _has_own_value(ours: Reading, theirs: Reading) -> bool:
    return any(value.kind in ("number", "literal") for value in theirs.lacks(ours.values))


def _own_words(text: str, other: Reading) -> list[str]:
    by_term = {sense(word): word for word in plain_words(text)}
    return [word for term, word in by_term.items() if term and term not in other.terms]


def _names(text: str) -> frozenset[str]:
    return senses(" ".join(re.findall(r"\b[A-Z]\w*", text)))
