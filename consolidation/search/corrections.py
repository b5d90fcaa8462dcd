"""Tell whether a turn that a search found states a claim that has been corrected since."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from consolidation.text.hashing import normal
from consolidation.text.tokens import GENERIC_TERMS, idf, literals, terms, tokens
from consolidation.transcripts.events import Event

_SHARED = 0.6
"""A turn states a claim if it has more than this share of its words, weighted by rarity."""


@dataclass(frozen=True)
class CorrectedClaim:
    """A claim that was rewritten or withdrawn, and when that became known."""

    path: str
    old: str
    new: str
    """Empty if the claim is withdrawn."""
    known: datetime
    evidence: frozenset[int] = frozenset()
    """The ids of the events that led to the correction."""


class CorrectionMatcher:
    """Matches turns to corrections. `standing` are the claims that no correction is about."""

    def __init__(self, corrections: Sequence[CorrectedClaim], standing: Iterable[str]) -> None:
        claims = {normal(claim): _subject(claim) for claim in standing}
        in_order = sorted(corrections, key=lambda correction: correction.known)
        latest = (_with_final_wording(c, in_order[n + 1 :]) for n, c in enumerate(in_order))
        self._corrections = [
            (c, _subject(c.old), _values(c.old, c.new), _values(c.new, c.old))
            for c in latest
            if normal(c.old) != normal(c.new) and normal(c.old) not in claims
        ]
        self._standing = list(claims.values())
        subjects = [*self._standing, *(subject for _, subject, *_ in self._corrections)]
        counts = Counter(term for subject in subjects for term in subject)
        self._weights = {term: idf(len(subjects), count) for term, count in counts.items()}

    def corrections_of(self, event: Event, text: str) -> list[CorrectedClaim]:
        """Return the later corrections of claims that `text`, a part of the event, states."""
        said, spelled = terms(text), _spellings(text)
        found = {}
        for correction, subject, dropped, added in self._corrections:
            if event.time >= correction.known or event.id in correction.evidence:
                continue
            has_old_value = bool(dropped & spelled)
            if dropped:
                states = has_old_value and self._is_about(said, subject, terms(" ".join(dropped)))
            else:
                has_new_value = bool(added) and added <= spelled
                shared = self._weight(subject & said)
                states = not has_new_value and shared > _SHARED * self._weight(subject)
            if states:
                found[normal(correction.old)] = correction
        # A note's description and index line repeat its claim, often as a part of it.
        return [c for old, c in found.items() if not any(_is_part(old, other) for other in found)]

    def _is_about(self, said: set[str], subject: set[str], value: set[str]) -> bool:
        """Tell whether the turn gives the value for this subject, and not for another with it."""
        rest = subject - value
        if rest and not rest & said:
            return False
        rivals = (claim for claim in self._standing if value & said <= claim)
        return all(self._weight(claim & said) <= self._weight(subject & said) for claim in rivals)

    def _weight(self, words: set[str]) -> float:
        return sum(self._weights[word] for word in sorted(words))


def _with_final_wording(first: CorrectedClaim, later: Sequence[CorrectedClaim]) -> CorrectedClaim:
    """Follow a correction through the later ones that corrected its new words in turn."""
    for other in later:
        if other.path == first.path and normal(other.old) == normal(first.new):
            first = replace(first, new=other.new)
    return first


def _subject(claim: str) -> set[str]:
    return terms(claim) - GENERIC_TERMS


def _spellings(text: str) -> set[str]:
    return {token[0].casefold() for token in tokens(text)}


def _values(claim: str, other: str) -> set[str]:
    """Return the numbers, paths and names that a claim has and its other wording lacks."""
    names = {token[0].casefold() for token in tokens(claim) if token.start() and token[0].istitle()}
    return (literals(claim) | names) - _spellings(other) if other else set()


def _is_part(old: str, other: str) -> bool:
    return len(old) < len(other) and old.rstrip(".") in other
