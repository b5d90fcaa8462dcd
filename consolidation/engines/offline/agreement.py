"""Tell whether two similar texts agree, or may state different things (rule 5).

Notes that differ in one word look more alike than true duplicates do. These signs of another fact
are too weak for a veto, since a model could dismiss them. Without a model, each keeps notes apart.
"""

from itertools import combinations, pairwise

from consolidation.memory.statements import Analysis, Statement, analyse
from consolidation.text import merge_cues as cues
from consolidation.text.senses import sense, senses
from consolidation.text.tokens import stem
from consolidation.text.wordlists import OPPOSITES
from consolidation.verify.vetoes import may_deny, steps

FEW_TERMS = 3
"""Notes that differ in at most this many terms are told apart by one swapped word."""
MOST_PARTS = 8
"""The parts of a sentence that are compared in pairs."""
ADVISED_TERMS = 2
"""The terms of another note that "don't do A; do B" must ask for, to agree with it."""


def agree(fuller: str, lesser: str) -> bool:
    """Whether two texts overlap, with no sign that they state different things."""
    ours, theirs = analyse(lesser), analyse(fuller)
    if not ours.terms & theirs.terms or _on_opposite_sides(lesser, fuller):
        return False
    return not _states_another_fact(ours, theirs) and not _states_another_fact(theirs, ours)


def _on_opposite_sides(one: str, other: str) -> bool:
    """Whether one may forbid what the other asks for, or bound a number from the other side."""
    above = [set(map(bool, cues.ABOVE_OR_BELOW.findall(text))) for text in (one, other)]
    if all(above) and above[0].isdisjoint(above[1]):
        return True
    ours, theirs = (analyse(cues.with_plain_negations(text)) for text in (one, other))
    denied = may_deny(ours, theirs) or _forbids(ours, theirs) or _forbids(theirs, ours)
    return denied and not _advises(ours, theirs) and not _advises(theirs, ours)


def _terms(text: Analysis, *, negative: bool) -> set[str]:
    return {term for clause in text.clauses if clause.negative == negative for term in clause.terms}


def _forbids(ours: Analysis, theirs: Analysis) -> bool:
    """Whether ours is against a command or file that theirs has, and theirs against nothing."""
    things = (each.text for each in ours.values & theirs.values if each.kind in ("code", "literal"))
    against = _terms(ours, negative=True) - _terms(ours, negative=False)
    return not _terms(theirs, negative=True) and any(senses(thing) & against for thing in things)


def _advises(ours: Analysis, theirs: Analysis) -> bool:
    """Whether ours says "don't do A; do B", and theirs asks for B without the words of A."""
    asked = _terms(ours, negative=False) - _terms(ours, negative=True)
    return (
        not _terms(theirs, negative=True)
        and all(clause.terms - theirs.terms for clause in ours.clauses if clause.negative)
        and len(asked & theirs.terms) >= ADVISED_TERMS
    )


def _states_another_fact(ours: Analysis, theirs: Analysis) -> bool:
    """Whether a sentence of ours differs from its counterpart in a way that may matter."""
    differ_little = len(ours.terms ^ theirs.terms) <= FEW_TERMS
    for one in ours.statements:
        other = theirs.counterpart(one)
        if not other or other.words == one.words:
            continue
        if len(one.terms & other.terms) < min(len(one.terms), len(other.terms)) / 2:
            continue  # They are too unlike to be one sentence with a change.
        if (
            (theirs.lacks(one.values) and ours.lacks(other.values))
            or _swapped(one, other, differ_little)
            or any(sign(one, other) for sign in (_narrowed, _opposed, _crossed, _other_tense))
        ):
            return True
    return False


def _swapped(one: Statement, other: Statement, differ_little: bool) -> bool:
    """Whether one term stands for another, beside the same word or in notes that differ little."""
    shared = one.terms & other.terms
    ours, theirs = (
        {term for clause in each.clauses if clause.terms & shared for term in clause.terms} - shared
        for each in (one, other)
    )
    if not len(ours) == len(theirs) == 1:
        return False
    return differ_little or bool(_neighbours(one, ours) & _neighbours(other, theirs))


def _neighbours(sentence: Statement, terms: set[str]) -> set[tuple[int, str]]:
    """Return the terms that stand right before (0) or after (1) one of these."""
    pairs = pairwise(map(sense, sentence.words))
    return {(side, p[side]) for p in pairs for side in (0, 1) if p[side] and p[1 - side] in terms}


def _narrowed(one: Statement, other: Statement) -> bool:
    """Whether the other adds a phrase that restricts it, such as "on Fridays"."""
    return any(
        senses(" ".join(added)) - one.terms
        and not senses(" ".join(replaced))
        and added[0] in cues.PHRASE_OPENERS
        for added, replaced, _ in steps(other, one)
    )


def _opposed(one: Statement, other: Statement) -> bool:
    """Whether they have small words of opposite meaning, such as "before" and "after"."""
    own, rival = set(one.words) - set(other.words), set(other.words) - set(one.words)
    return any(own & left and rival & right for left, right in OPPOSITES)


def _crossed(one: Statement, other: Statement) -> bool:
    """Whether they pair the same terms differently: "A is 4 and B is 8", "B is 4 and A is 8"."""
    ours, theirs = (
        [senses(part) for part in cues.COORDINATOR.split(each.text)[:MOST_PARTS]]
        for each in (one, other)
    )
    return any(
        all(left & right for left in (a - b, b - a) for right in (c - d, d - c))
        for a, b in combinations(ours, 2)
        for c, d in combinations(theirs, 2)
    )


def _other_tense(one: Statement, other: Statement) -> bool:
    """Whether one says what its subject wants or once did, and the other what it has or does."""
    if one.words[0] != other.words[0]:
        return False
    ours, theirs = (set(map(stem, each.words[1:])) for each in (one, other))
    if one.terms == other.terms and ours & cues.WISHES and not theirs & cues.DEMANDS:
        return True
    present = {stem(word) for word in other.words if word.endswith("s") and word not in one.words}
    return any(
        word.endswith("ed")
        and before not in ("is", "are", "be")
        and (stem(word) in present or (word, after) == ("used", "to"))
        for before, word, after in zip(one.words, one.words[1:], [*one.words[2:], ""], strict=False)
    )
