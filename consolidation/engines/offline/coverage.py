"""Whether one note says what another does, as far as words can show it.

Notes that differ in one word look more alike than true duplicates do. So a high overlap is only
the first condition, and each way in which a small difference makes another fact is ruled out.
"""

import re
from itertools import combinations, pairwise

from consolidation.engines.offline.polarity import may_clash
from consolidation.text.statements import Reading, Statement, plain_words, read, senses
from consolidation.text.vocabulary import OPPOSITES, sense
from consolidation.text.words import stem
from consolidation.verify.vetoes import steps

LIMITS = frozenset({"only", "except", "unless", "if", "when", "while", "during", "until"})
_LOOSE_LIMITS = LIMITS | {"for", "on", "in", "at", "with", "from"}
_WISHES = frozenset(map(stem, ("want", "need", "like", "prefer", "will", "would", "should")))
_DEMANDS = _WISHES | {"must", "alway", "favour", "favor", "rather"}
_PARTS = re.compile(r"[,;]\s|\s(?:and|while|but|whereas)\s")


def agree(fuller: str, lesser: str) -> bool:
    """Whether two texts overlap, with no sign that they state different things."""
    ours, theirs = read(lesser), read(fuller)
    if not ours.terms & theirs.terms or may_clash(lesser, fuller):
        return False
    return not _at_odds(ours, theirs) and not _at_odds(theirs, ours)


def covers(fuller: str, lesser: str) -> bool:
    """Whether the terms of one of two texts that agree all stand in the other."""
    ours, theirs = read(lesser), read(fuller)
    if plain_words(lesser) == plain_words(fuller):
        return True
    if 6 * len(ours.terms & theirs.terms) < len(theirs.terms):
        return False
    if ours.terms <= theirs.terms:
        # A command by itself is a subject, and says nothing yet.
        states = len(ours.terms) > 1 and bool(senses(re.sub("`[^`]*`", "", lesser)))
        return states and all(_stands_in(one, theirs) for one in ours.statements)
    # Notes that open with the same statement may each go on with a detail of their own.
    lead = ours.statements[0].terms
    return len(lead) >= 3 and lead == theirs.statements[0].terms


def intruders(one: Statement, other: Statement) -> frozenset[str]:
    """The further terms of a sentence that come before it has used all the terms of `one`."""
    order = _in_order(other)
    end = max((order.index(term) for term in one.terms if term in order), default=0)
    return frozenset(order[:end]) - one.terms


def _at_odds(ours: Reading, theirs: Reading) -> bool:
    """Signs of another fact that are too weak for a veto, and that only a reader could dismiss."""
    for one in ours.statements:
        other = theirs.counterpart(one)
        if not other or other.words == one.words:
            continue
        if one is ours.statements[0] and _forks(one, other):
            return True
        if 2 * len(one.terms & other.terms) < min(len(one.terms), len(other.terms)):
            continue
        if theirs.lacks(one.values) and ours.lacks(other.values):
            return True
        if _swapped(one, other, len(ours.terms ^ theirs.terms)):
            return True
        if any(sign(one, other) for sign in (_narrowed, _opposed, _crossed, _other_time)):
            return True
    return False


def _swapped(one: Statement, other: Statement, unshared: int) -> bool:
    """One word for another, in the same company or as all that tells the two notes apart."""
    shared = one.terms & other.terms
    own = [
        {term for clause in each.clauses if clause.terms & shared for term in clause.terms} - shared
        for each in (one, other)
    ]
    if not len(own[0]) == len(own[1]) == 1:
        return False
    company = [
        {
            (side, term)
            for pair in pairwise(map(sense, each.words))
            for side, term in enumerate(pair)
            if term and pair[1 - side] in odd
        }
        for each, odd in zip((one, other), own, strict=True)
    ]
    return unshared <= 3 or bool(company[0] & company[1])


def _forks(one: Statement, other: Statement) -> bool:
    """Both open with one subject, and each goes on to say something else of it."""
    for place, (ours, theirs) in enumerate(zip(_in_order(one), _in_order(other), strict=False)):
        if ours != theirs:
            return place > 0 and ours not in other.terms and theirs not in one.terms
    return False


def _in_order(statement: Statement) -> list[str]:
    return [term for word in statement.words if (term := sense(word))]


def _narrowed(one: Statement, other: Statement) -> bool:
    """The same sentence about less: `integration tests` for `tests`, or only `on Fridays`."""
    for added, replaced, following in steps(other, one):
        if senses(" ".join(added)) - one.terms and not senses(" ".join(replaced)):
            qualifies = bool(following and sense(following[0]) and sense(added[-1]))
            if qualifies or added[0] in _LOOSE_LIMITS:
                return True
    return False


def _stands_in(one: Statement, theirs: Reading) -> bool:
    """Having its terms is not enough: `Ann's brother is ill` has those of `Ann is ill`."""
    other = theirs.counterpart(one)
    if not other or other.terms <= one.terms:
        return True
    meant = [sense(word) for word in other.words]
    rebuilt = [term for term in meant if term in one.terms] != _in_order(one)
    adjectives = {term for term, following in pairwise(meant) if following in one.terms}
    among = intruders(one, other)
    slight = len(among) == 1 and (among <= adjectives or len(one.terms) >= 5)
    if among and not (rebuilt and slight):
        return False
    end = max(map(meant.index, one.terms & other.terms))
    after = other.words[end + 1 : end + 2]
    compound = bool(after and sense(after[0])) and f"{other.words[end]} {after[0]}" in other.text
    return not compound and not LIMITS.intersection(after)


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
