"""Whether two notes that each have words of their own say the same thing.

Two facts about one subject are as close in meaning as two wordings of one fact. So what counts is
what the notes have in common besides the words that they share.
"""

import re
from itertools import pairwise

import numpy as np

from consolidation.search.embeddings import Embedder
from consolidation.search.vectors import Vectors
from consolidation.text.statements import Reading, plain_words, read, senses
from consolidation.text.vocabulary import sense

ENOUGH = 0.7
"""The score at which two notes are one."""
PER_SIGN = 0.15
PER_ANCHOR = 0.1
ANCHORS = 4
"""More shared words than this prove no more: long notes on one subject have many."""
CLAUSES = 6
"""Every run of this many opening clauses is embedded."""

_SENTENCE = re.compile(r"[.!][\"')*_]*$")
_CLAUSE = re.compile(r"[,;:.](?=\s)|[()]|\s[-–—]+\s|\s(?=(?:but|so|because|since|until)\s)")
_WISH = r"(?:wants?|expects?|prefers?|insists?)"
_RULE = re.compile(
    rf"\b(?:must|should|always|never|no|only|don['’]t|do not|ha(?:s|ve) to|needs?|{_WISH})\b", re.I
)
_WISHER = re.compile(rf"\b[A-Z][a-z]+(?= (?:does not |doesn['’]t )?{_WISH}\b)")


def restates(embedder: Embedder, fuller: str, lesser: str) -> bool:
    """For texts that agree. Without the embedding model, none does."""
    ours, theirs = read(lesser), read(fuller)
    if theirs.lacks(ours.statements[0].values):
        return False
    if theirs.lacks(ours.values) and ours.lacks(theirs.values):
        return False
    points = _point(theirs), _point(ours)
    return _comparable(*points) and _score(embedder, *points) >= ENOUGH


def _point(note: Reading) -> str:
    """A note makes its point at once. `**Why:**` and what follows read alike in all notes."""
    first, *rest = (statement.text for statement in note.statements[:2])
    return " ".join([first, *(text for text in rest if not text.startswith("**"))])


def _comparable(fuller: str, lesser: str) -> bool:
    """Both are sentences, with more in common than a name."""
    ours, theirs = read(lesser), read(fuller)
    shared = ours.terms & theirs.terms
    return (
        all(_SENTENCE.search(text) for text in (lesser, fuller))
        and 4 * len(shared) >= len(ours.terms)
        and not shared <= _names(lesser) & _names(fuller)
        # The same words in the same order are no paraphrase: the rest changes what they say.
        and _order(lesser) != [term for term in _order(fuller) if term in shared]
    )


def _score(embedder: Embedder, fuller: str, lesser: str) -> float:
    """Of the fuller text, the run of clauses that is nearest to the lesser counts.

    For them: they are alike apart from their shared words, these are several, one is a value, and
    the note is a rule, as rules get restated. Against: a word that leads away from the lesser.
    """
    ours, theirs = read(lesser), read(fuller)
    clauses = [part.strip() for part in _CLAUSE.split(fuller) if senses(part)][:CLAUSES]
    runs = [", ".join(clauses[a:b]) for b in range(len(clauses) + 1) for a in range(b)]
    common = " ".join(word for word in plain_words(lesser) if sense(word) in theirs.terms)
    if (vectors := embedder.embed([lesser, fuller, common, *runs])) is None:
        return 0
    less, full, subject = vectors[:3]
    nearest = int((vectors[3:] @ less).argmax())
    alike = _besides(less, subject) @ _besides(vectors[3 + nearest], subject)
    own = embedder.embed(_own_words(runs[nearest], theirs, ours))
    foreign = 0 if own is None else (own @ (full - less)).max(initial=0)
    signs = bool(ours.values & theirs.values) + bool(_RULE.search(fuller))
    return float(alike - foreign + PER_ANCHOR * _anchors(fuller, lesser) + PER_SIGN * signs)


def _besides(meaning: Vectors, subject: Vectors) -> Vectors:
    """A unit vector for what a text means apart from the subject."""
    rest: Vectors = meaning - (meaning @ subject) * subject
    return rest / max(float(np.linalg.norm(rest)), 1e-6)


def _own_words(part: str, whole: Reading, other: Reading) -> list[str]:
    """The words that the other note lacks. A further value, or who wants it, is only a detail."""
    details = [*(value.text for value in whole.values), *_WISHER.findall(part)]
    known = other.terms | senses(" ".join(details)) | {""}
    return [word for word in plain_words(part) if sense(word) not in known]


def _anchors(one: str, other: str) -> int:
    """The terms that both have, counting a phrase such as `pull request` once."""
    ours, theirs = _order(one), _order(other)
    phrases = set(pairwise(ours)) & set(pairwise(theirs))
    return min(len(set(ours) & set(theirs)) - len(phrases), ANCHORS)


def _order(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(sense, plain_words(text)))))


def _names(text: str) -> frozenset[str]:
    return senses(" ".join(re.findall(r"\b[A-Z]\w*", text)))
