"""Tell whether two similar texts agree, and whether one restates the other (rule 5).

Notes that differ in one word look more alike than true duplicates do. The signs of another fact are
too weak for a veto, since a model could dismiss them. Without a model, each keeps notes apart.
"""

import re
from itertools import combinations, pairwise

import numpy as np

from consolidation.memory.statements import Analysis, Statement, analyse
from consolidation.search.embeddings import Embedder
from consolidation.search.model import Vectors
from consolidation.text import cues
from consolidation.text.sentences import COORDINATOR, POINT_BREAK
from consolidation.text.tokens import plain_words, sense, senses, stem
from consolidation.text.wordlists import OPPOSITES, PHRASE_OPENERS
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


def _forbids(ours: Analysis, theirs: Analysis) -> bool:
    """Whether ours is against a command or file that theirs has, and theirs against nothing."""
    things = (each.text for each in ours.values & theirs.values if each.kind in ("code", "literal"))
    against = ours.denied - ours.asserted
    return not theirs.denied and any(senses(thing) & against for thing in things)


def _advises(ours: Analysis, theirs: Analysis) -> bool:
    """Whether ours says "don't do A; do B", and theirs asks for B without the words of A."""
    asked = ours.asserted - ours.denied
    return (
        not theirs.denied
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
        and added[0] in PHRASE_OPENERS
        for added, replaced, _ in steps(other, one)
    )


def _opposed(one: Statement, other: Statement) -> bool:
    """Whether they have small words of opposite meaning, such as "before" and "after"."""
    own, rival = set(one.words) - set(other.words), set(other.words) - set(one.words)
    return any(own & left and rival & right for left, right in OPPOSITES)


def _crossed(one: Statement, other: Statement) -> bool:
    """Whether they pair the same terms differently: "A is 4 and B is 8", "B is 4 and A is 8"."""
    ours, theirs = (
        [senses(part) for part in COORDINATOR.split(each.text)[:MOST_PARTS]]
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


# Paraphrases

ENOUGH = 0.7
"""The score at which two notes are one."""
PER_SIGN, PER_SHARED_TERM = 0.15, 0.1
"""What a shared value or the wording of a rule adds to the score, and what a shared term does."""
MOST_SHARED_TERMS = 4
"""More shared terms than this prove no more, since long notes on one subject have many."""
LEAST_SHARE = 0.25
"""The share of the lesser note's terms that the fuller must have."""
MOST_CLAUSES = 6
"""Every run of this many opening clauses is embedded."""
_FULL_STOP = re.compile(r"[.!][\"')*_]*$")


def restates(embedder: Embedder, fuller: str, lesser: str) -> bool:
    """Whether two texts that agree are paraphrases. Without the embedding model, none are.

    Two facts about one subject are as close in meaning as two wordings of one fact, so what counts
    is what they have in common besides their shared words. This misses most duplicates that share
    few words. It can take two like rules for one, such as keeping invoices and keeping payslips for
    six years, and the survivor then holds both.
    """
    ours, theirs = analyse(lesser), analyse(fuller)
    if theirs.lacks(ours.statements[0].values):
        return False
    if theirs.lacks(ours.values) and ours.lacks(theirs.values):
        return False
    points = _point(theirs), _point(ours)
    return _comparable(*points) and _score(embedder, *points) >= ENOUGH


def _point(note: Analysis) -> str:
    """Return a note's first two sentences. A `**Why:**` part reads alike in all, so is left out."""
    first, *rest = (statement.text for statement in note.statements[:2])
    return " ".join([first, *(text for text in rest if not text.startswith("**"))])


def _comparable(fuller: str, lesser: str) -> bool:
    """Whether both are sentences, with more in common than a name."""
    ours, theirs = analyse(lesser), analyse(fuller)
    shared = ours.terms & theirs.terms
    return (
        all(_FULL_STOP.search(text) for text in (lesser, fuller))
        and len(shared) >= LEAST_SHARE * len(ours.terms)
        and not shared <= _names(lesser) & _names(fuller)
        # The same words in the same order are no paraphrase: the rest changes what they say.
        and _order(lesser) != [term for term in _order(fuller) if term in shared]
    )


def _score(embedder: Embedder, fuller: str, lesser: str) -> float:
    """Score how well the lesser text matches the nearest run of the fuller one's clauses.

    The score is their similarity apart from the words that they share. It falls if the run has a
    word that is much nearer to the fuller text than to the lesser, as that marks another topic.
    It rises with shared terms, with a shared value, and for a rule, since rules get restated.
    """
    ours, theirs = analyse(lesser), analyse(fuller)
    clauses = [part.strip() for part in POINT_BREAK.split(fuller) if senses(part)][:MOST_CLAUSES]
    runs = [", ".join(clauses[a:b]) for b in range(len(clauses) + 1) for a in range(b)]
    common = " ".join(word for word in plain_words(lesser) if sense(word) in theirs.terms)
    if (vectors := embedder.embed([lesser, fuller, common, *runs])) is None:
        return 0
    less, full, subject = vectors[:3]
    nearest = int((vectors[3:] @ less).argmax())
    alike = _besides(less, subject) @ _besides(vectors[3 + nearest], subject)
    own = embedder.embed(_own_words(runs[nearest], theirs, ours))
    foreign = 0 if own is None else (own @ (full - less)).max(initial=0)
    signs = bool(ours.values & theirs.values) + bool(cues.RULE_OR_WISH.search(fuller))
    bonus = PER_SHARED_TERM * _shared_terms(fuller, lesser) + PER_SIGN * signs
    return float(alike - foreign + bonus)


def _besides(meaning: Vectors, subject: Vectors) -> Vectors:
    """Return a unit vector for what a text means apart from the subject."""
    rest: Vectors = meaning - (meaning @ subject) * subject
    return rest / max(float(np.linalg.norm(rest)), 1e-6)


def _own_words(part: str, whole: Analysis, other: Analysis) -> list[str]:
    """Return the words that the other note lacks, but for values and who wants the thing."""
    details = [*(value.text for value in whole.values), *cues.WISHER.findall(part)]
    known = other.terms | senses(" ".join(details)) | {""}
    return [word for word in plain_words(part) if sense(word) not in known]


def _shared_terms(one: str, other: str) -> int:
    """Count the terms that both have, and a phrase such as `pull request` once."""
    ours, theirs = _order(one), _order(other)
    phrases = set(pairwise(ours)) & set(pairwise(theirs))
    return min(len(set(ours) & set(theirs)) - len(phrases), MOST_SHARED_TERMS)


def _order(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(sense, plain_words(text)))))


def _names(text: str) -> frozenset[str]:
    return senses(" ".join(re.findall(r"\b[A-Z]\w*", text)))
