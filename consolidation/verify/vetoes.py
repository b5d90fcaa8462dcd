"""Rule 5's vetoes: what shows that two alike texts do not say the same thing."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from consolidation.memory.statements import Analysis, Statement, analyse
from consolidation.text.tokens import jaccard, sense, senses
from consolidation.text.wordlists import OPPOSITES_IN_PLACE

SAME_FRAME = 0.6
"""The share of words in the same order at which two sentences are one with parts exchanged."""
SAME_CLAUSE = 0.75
"""The share of terms at which two clauses are about the same thing."""

Step = tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]
"""Words of one sentence, what the other has in their place, and the words that follow."""


def difference(one: str, other: str) -> str | None:
    """Return `value`, `subject` or `negation` if the texts differ in that. None proves nothing."""
    first, second = analyse(one), analyse(other)
    for ours, theirs in ((first, second), (second, first)):
        for statement in ours.statements:
            if not (twin := theirs.counterpart(statement)):
                continue
            if _has_other_value(statement, twin, ours, theirs):
                return "value"
            if _has_other_word(statement, twin, ours, theirs) or _has_swap(statement, twin):
                return "subject"
        if _denies(ours, theirs):
            return "negation"
    return None


def may_deny(one: Analysis, other: Analysis) -> bool:
    """Whether one text is against something that the other names and is not against.

    This is too eager for a veto: `never edit it` and `editing it broke the build` agree.
    """
    for ours, theirs in ((one, other), (other, one)):
        against = theirs.denied
        stated = {term for clause in theirs.clauses if not clause.reason for term in clause.terms}
        for clause in ours.clauses:
            named = 2 * len(clause.terms & stated) >= len(clause.terms)
            if clause.negative and named and not clause.terms & against:
                return True
    return _denies(one, other) or _denies(other, one)


def _denies(ours: Analysis, theirs: Analysis) -> bool:
    """Whether the same clause is negative on one side only."""
    others = theirs.clauses
    for clause in ours.clauses:
        scores = [jaccard(clause.terms, other.terms) for other in others]
        best = max(scores, default=0)
        closest = (other for other, score in zip(others, scores, strict=True) if score == best)
        if best >= SAME_CLAUSE and all(other.negative != clause.negative for other in closest):
            return True
    return False


def steps(one: Statement, other: Statement) -> Iterator[Step]:
    """Yield where two sentences differ, if they mostly have the same words in the same order."""
    ours, theirs = ([sense(word) or word for word in each.words] for each in (one, other))
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    *matches, _ = matcher.get_matching_blocks()
    reach = max((max(match.a, match.b) + match.size for match in matches), default=0)
    if sum(match.size for match in matches) >= SAME_FRAME * max(reach, min(len(ours), len(theirs))):
        for tag, first, last, start, end in matcher.get_opcodes():
            if tag != "equal":
                yield one.words[first:last], other.words[start:end], one.words[last:]


def _has_other_value(one: Statement, other: Statement, ours: Analysis, theirs: Analysis) -> bool:
    """Whether sentences on one matter each have a value of one kind that the other text lacks."""
    own, rival = theirs.lacks(one.values), ours.lacks(other.values)
    if one.words == other.words:
        return any(value.kind not in ("name", "code") for value in own | rival)
    kinds = {value.kind for value in own} & {value.kind for value in rival}
    if not kinds:
        return False
    valued = senses(" ".join(value.text for value in own | rival))
    rest, others = one.terms - valued, other.terms - valued
    # A name is often a further detail, as a second number for the same thing is not.
    measure = max if kinds <= {"name", "code"} else min
    return 2 * len(rest & others) >= measure(len(rest), len(others))


def _has_other_word(one: Statement, other: Statement, ours: Analysis, theirs: Analysis) -> bool:
    """Whether it is the same sentence with another word in one place, as "before" for "after"."""
    for gone, come, _ in steps(one, other):
        lost, gained = senses(" ".join(gone)), senses(" ".join(come))
        if lost - theirs.terms and gained - ours.terms and max(len(lost), len(gained)) <= 3:
            return True
        if len(gone) == len(come) == 1 and any(
            (gone[0] in left and come[0] in right) for left, right in OPPOSITES_IN_PLACE
        ):
            return True
    return False


def _has_swap(one: Statement, other: Statement) -> bool:
    """Whether two words have changed places, as in "A before B" and "B before A"."""
    ours, theirs = one.in_order, other.in_order
    if ours == theirs or sorted(ours) != sorted(theirs):
        return False
    frames = [[word for word in each.words if not sense(word)] for each in (one, other)]
    moved = {word for word, twin in zip(one.words, other.words, strict=False) if word != twin}
    is_list = len(moved) == 2 and any(
        {one.words[n - 1], one.words[n + 1]} == moved
        for n, word in enumerate(one.words[1:-1], 1)
        if word in ("and", "or")
    )
    return frames[0] == frames[1] and not is_list
