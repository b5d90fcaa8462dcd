"""Whether one note says what another does, as far as words can show it.

Notes that differ in one word look more alike than true duplicates do. So a high overlap is only
the first condition, and each way in which a small difference makes another fact is ruled out.
"""

import re
from collections.abc import Callable, Sequence
from itertools import combinations

from consolidation.engines.differences import may_deny, steps
from consolidation.engines.statements import Reading, Statement, read, senses
from consolidation.engines.vocabulary import OPPOSITES, sense
from consolidation.language import stem, words
from consolidation.search.vectors import Vectors

Embed = Callable[[Sequence[str]], Vectors | None]

SHARED = 0.4
"""The share of a note's terms that must stand in the other note as they are."""
COVERED = 0.75
"""The share that must stand there as they are or in related words."""
RELATED = 0.4
"""The cosine at which two words are related."""
CLOSE = 0.5
"""The cosine that two notes need if they are worded differently."""

_LIMITS = frozenset({"only", "except", "unless", "if", "when", "while", "during", "until"})
_LOOSE_LIMITS = _LIMITS | {"for", "on", "in", "at", "with", "from"}
_WISHES = frozenset(map(stem, ("want", "need", "like", "prefer", "will", "would", "should")))
_DEMANDS = _WISHES | {"must", "alway", "favour", "favor", "rather"}
_PARTS = re.compile(r"[,;]\s|\s(?:and|while|but|whereas)\s")


def covers(fuller: str, lesser: str, embed: Embed) -> bool:
    """`embed` may give nothing. Then only notes with the same terms are found."""
    ours, theirs = read(lesser), read(fuller)
    if not ours.terms or may_deny(ours, theirs) or _at_odds(ours, theirs) or _at_odds(theirs, ours):
        return False
    if words(lesser) == words(fuller):
        return True
    shared = ours.terms & theirs.terms
    if 6 * len(shared) < len(theirs.terms):
        return False
    # Notes that open with the same statement may each go on with a detail of their own.
    lead = ours.statements[0].terms
    if shared == ours.terms or (len(lead) >= 3 and lead == theirs.statements[0].terms):
        return len(shared) > 1 or shared == theirs.terms
    if len(shared) < max(SHARED * len(ours.terms), 2) or shared <= _names(lesser) & _names(fuller):
        return False
    return _reworded(fuller, lesser, embed)


def _names(text: str) -> frozenset[str]:
    return senses(" ".join(re.findall(r"\b[A-Z]\w*", text)))


def _reworded(fuller: str, lesser: str, embed: Embed) -> bool:
    """Nearly every word of its own has a relative among the other note's own words."""
    ours, theirs = read(lesser), read(fuller)
    own, other = (
        {term: word for word in words(text) if (term := sense(word)) and term not in rest.terms}
        for text, rest in ((lesser, theirs), (fuller, ours))
    )
    vectors = embed([lesser, fuller, *own.values(), *other.values()]) if other else None
    if vectors is None or vectors[0] @ vectors[1] < CLOSE:
        return False
    nearest = (vectors[2 : 2 + len(own)] @ vectors[2 + len(own) :].T).max(axis=1)
    return int((nearest < RELATED).sum()) <= (1 - COVERED) * len(ours.terms)


def _at_odds(ours: Reading, theirs: Reading) -> bool:
    """Signs of another fact that are too weak for a veto, and that only a reader could dismiss."""
    for one in ours.statements:
        other = theirs.counterpart(one)
        if not other or other.words == one.words:
            continue
        if 2 * len(one.terms & other.terms) < min(len(one.terms), len(other.terms)):
            continue
        if theirs.lacks(one.values) and ours.lacks(other.values):
            return True
        if any(sign(one, other) for sign in (_swapped, _narrowed, _opposed, _crossed, _other_time)):
            return True
    return False


def _swapped(one: Statement, other: Statement) -> bool:
    """One word for another, however the sentence is built: the debug build, the release build."""
    shared = one.terms & other.terms
    own = [
        {term for clause in each.clauses if clause.terms & shared for term in clause.terms} - shared
        for each in (one, other)
    ]
    return len(own[0]) == len(own[1]) == 1


def _narrowed(one: Statement, other: Statement) -> bool:
    """The other sentence is about less: `Ann's brother` for `Ann`, or only `on Fridays`."""
    for added, replaced, following in steps(other, one):
        if senses(" ".join(added)) - one.terms and not senses(" ".join(replaced)):
            qualifies = bool(following and sense(following[0]) and sense(added[-1]))
            if qualifies or added[0] in _LOOSE_LIMITS:
                return True
    if not one.terms < other.terms:
        return False
    # With no word of its own, a sentence must stand in the other unbroken by further terms.
    places = [n for n, word in enumerate(other.words) if sense(word) in one.terms]
    end = max(next(n for n in places if sense(other.words[n]) == term) for term in one.terms)
    if senses(" ".join(other.words[: end + 1])) - one.terms:
        return True
    after = other.words[end + 1 : end + 2]
    compound = bool(after and sense(after[0])) and f"{other.words[end]} {after[0]}" in other.text
    return compound or bool(_LIMITS.intersection(after))


def _opposed(one: Statement, other: Statement) -> bool:
    own, rival = set(one.words) - set(other.words), set(other.words) - set(one.words)
    return any(own & left and rival & right for left, right in OPPOSITES)


def _crossed(one: Statement, other: Statement) -> bool:
    """`A is 4 and B is 8`, against `B is 4 and A is 8`."""
    ours, theirs = ([senses(part) for part in _PARTS.split(each.text)] for each in (one, other))
    return any(
        all(left & right for left in (a - b, b - a) for right in (c - d, d - c))
        for a, b in combinations(ours[:8], 2)
        for c, d in combinations(theirs[:8], 2)
    )


def _other_time(one: Statement, other: Statement) -> bool:
    """What someone wants is not what they have, and what they did is not what they do."""
    if one.words[0] != other.words[0]:
        return False
    stems = [set(map(stem, each.words[1:])) for each in (one, other)]
    if one.terms == other.terms and stems[0] & _WISHES and not stems[1] & _DEMANDS:
        return True
    present = {stem(word) for word in other.words if word.endswith("s") and word not in one.words}
    return any(
        word.endswith("ed")
        and ahead not in ("is", "are", "be")
        and (stem(word) in present or (word, following) == ("used", "to"))
        for ahead, word, following in zip(
            one.words, one.words[1:], [*one.words[2:], ""], strict=False
        )
    )
