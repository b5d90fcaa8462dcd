"""Tell whether two notes that each have words of their own say the same thing.

Two facts about one subject are as close in meaning as two wordings of one fact. So what counts is
what the notes have in common besides the words that they share.

This misses most duplicates that share few words. It can also take two like rules for one, such as
keeping invoices and keeping payslips for six years, and the survivor then holds both.
"""

import re
from itertools import pairwise

import numpy as np

from consolidation.memory.statements import Analysis, analyse
from consolidation.search.embeddings import Embedder
from consolidation.search.model import Vectors
from consolidation.text import merge_cues as cues
from consolidation.text.clauses import clause_break
from consolidation.text.senses import plain_words, sense, senses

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
_TINY = 1e-6
_FULL_STOP = re.compile(r"[.!][\"')*_]*$")
_CLAUSE_BREAK = clause_break("but|so|because|since|until", ",;:.")


def restates(embedder: Embedder, fuller: str, lesser: str) -> bool:
    """Whether two texts that agree are paraphrases. Without the embedding model, none are."""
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
    clauses = [part.strip() for part in _CLAUSE_BREAK.split(fuller) if senses(part)][:MOST_CLAUSES]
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
    return rest / max(float(np.linalg.norm(rest)), _TINY)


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
