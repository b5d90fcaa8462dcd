"""Tell which correction, if any, has overtaken what an earlier turn says."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from consolidation.text.words import FRAMING, literals, normal, terms, tokens
from consolidation.transcripts.events import Event

SHARED = 0.6
"""The part of a claim's words, weighted by rarity, that a turn which states it has."""


@dataclass(frozen=True)
class Correction:
    """A claim that was rewritten or withdrawn, and when that became known."""

    path: str
    old: str
    new: str
    """Empty if the claim is withdrawn."""
    known: datetime
    evidence: frozenset[int] = frozenset()
    """The ids of the events that led to it."""


class Corrections:
    """Matches turns to corrections. `standing` are the claims that no correction is about."""

    def __init__(self, corrections: Sequence[Correction], standing: Iterable[str]) -> None:
        claims = {normal(claim): _subject(claim) for claim in standing}
        in_order = sorted(corrections, key=lambda correction: correction.known)
        latest = (_with_last_word(in_order[n], in_order[n + 1 :]) for n in range(len(in_order)))
        self._corrections = [
            (c, _subject(c.old), _values(c.old, c.new), _values(c.new, c.old))
            for c in latest
            if normal(c.old) != normal(c.new) and normal(c.old) not in claims
        ]
        self._standing = list(claims.values())
        subjects = [*self._standing, *(subject for _, subject, *_ in self._corrections)]
        counts = Counter(term for subject in subjects for term in subject)
        self._weights = {term: math.log(1 + len(subjects) / n) for term, n in counts.items()}

    def overtaking(self, event: Event, text: str) -> list[Correction]:
        """The later corrections of claims that `text`, the shown part of the event, states."""
        if not self._corrections:
            return []
        said, spelled = terms(text), {token[0].casefold() for token in tokens(text)}
        found = {}
        for correction, subject, dropped, added in self._corrections:
            if event.time >= correction.known or event.id in correction.evidence:
                continue
            if dropped:
                value = terms(" ".join(dropped))
                states = bool(dropped & spelled) and self._is_about(said, subject, value)
            else:
                states = self._weight(subject & said) > SHARED * self._weight(subject)
            if states and not (added and added <= spelled and not dropped & spelled):
                found[normal(correction.old)] = correction
        # A note's description and index line repeat its claim, often as a part of it.
        return [c for old, c in found.items() if not any(_is_part(old, other) for other in found)]

    def _is_about(self, said: set[str], subject: set[str], value: set[str]) -> bool:
        """Whether the turn gives the value for this subject, and not for another that has it."""
        rest = subject - value
        if rest and not rest & said:
            return False
        own, held = self._weight(subject & said), value & said
        rivals = (claim for claim in self._standing if held <= claim)
        return all(self._weight(claim & said) <= own for claim in rivals)

    def _weight(self, words: set[str]) -> float:
        return sum(self._weights[word] for word in sorted(words))


def _with_last_word(correction: Correction, later: Sequence[Correction]) -> Correction:
    """The correction with the words that stand after those that corrected it in turn."""
    for other in later:
        if other.path == correction.path and normal(other.old) == normal(correction.new):
            correction = replace(correction, new=other.new)
    return correction


def _subject(claim: str) -> set[str]:
    return terms(claim) - FRAMING


def _values(claim: str, other: str) -> set[str]:
    """The numbers, paths and names that a claim has and its other wording lacks."""
    if not other:
        return set()
    names = {token[0].casefold() for token in tokens(claim) if token.start() and token[0].istitle()}
    return (literals(claim) | names) - {token[0].casefold() for token in tokens(other)}


def _is_part(old: str, other: str) -> bool:
    return old != other and old.rstrip(".") in other and len(old) < len(other)
