"""Offline merge: one note is covered by the other. Words that are not covered are kept."""

import re
from collections.abc import Iterator, Sequence

from consolidation.engines.desk import Desk
from consolidation.engines.differences import denies, steps
from consolidation.engines.protocol import Joined, Pair
from consolidation.engines.statements import Reading, Statement, code_spans, read, senses
from consolidation.engines.vocabulary import OPPOSITES, sense
from consolidation.language import normal, words
from consolidation.memory.blocks import blocks
from consolidation.memory.notes import Note

COVERED = 0.7
"""The share of a note's terms that the other must hold, when words are all there is to go by."""
REWORDED, CLOSE = 0.5, 0.55
"""A smaller share will do if the notes are this close in meaning, and share a name or value."""

_LIMITS = frozenset({"only", "except", "unless", "if", "when", "while", "during", "for", "on", "in"})
_COPY_MARKS = senses("copy duplicate dup original old new second third fourth fifth last later")


def merge(desk: Desk, pairs: Sequence[Pair]) -> Iterator[Joined]:
    for pair in pairs:
        lesser, fuller = sorted((pair.second, pair.first), key=_fullness)
        if _same(desk, lesser, fuller) and (text := _joined(lesser, fuller)):
            yield Joined(pair, fuller, text, _reason(lesser, fuller, text))
        else:
            yield Joined(pair)


def _fullness(note: Note) -> tuple[int, int]:
    reading = read(note.text)
    return len(reading.values), len(reading.terms)


def _same(desk: Desk, lesser: Note, fuller: Note) -> bool:
    ours, theirs = read(lesser.text), read(fuller.text)
    if not ours.terms or _named_apart(lesser, fuller):
        return False
    if words(lesser.text) == words(fuller.text):
        return True
    if denies(ours, theirs, 0.3) or denies(theirs, ours, 0.3):
        return False
    if _at_odds(ours, theirs) or _at_odds(theirs, ours):
        return False
    shared = ours.terms & theirs.terms
    share = max(len(shared) / len(ours.terms), _leads_alike(ours, theirs))
    if len(shared) < 2 or 6 * len(shared) < len(theirs.terms) or share < REWORDED:
        return False
    named = senses(" ".join(value.text for value in ours.values | theirs.values))
    if share == 1 or (share >= COVERED and len(shared - named) >= 2):
        return True
    if not shared & named or not shared - named or len(shared) < 3 or theirs.lacks(ours.values):
        return False
    vectors = desk.embedder.embed([lesser.text, fuller.text])
    return vectors is not None and float(vectors[0] @ vectors[1]) >= CLOSE


def _leads_alike(ours: Reading, theirs: Reading) -> float:
    """Two notes that open with the same statement may each go on with a detail of their own."""
    one, other = ours.statements[0].terms, theirs.statements[0].terms if theirs.terms else set()
    return float(len(one) >= 3 and one == other)


def _named_apart(one: Note, other: Note) -> bool:
    """`staging-db` and `prod-db` may hold the same words, and only their names tell them apart."""
    titles = [
        {term for term in senses(note.title) - _COPY_MARKS if len(term) > 1 and term.isalpha()}
        for note in (one, other)
    ]
    said = read(one.text).terms | read(other.text).terms
    own = [titles[0] - titles[1], titles[1] - titles[0]]
    parallel = bool(titles[0] & titles[1]) or not (titles[0] | titles[1]) & said
    nameless = not any(value.kind == "name" for value in read(one.text).values)
    alike = read(one.text).terms == read(other.text).terms
    return parallel and nameless and alike and all(len(o) == 1 and not o & said for o in own)


def _at_odds(ours: Reading, theirs: Reading) -> bool:
    """Signs of another fact that are too weak for a veto, and that only a reader could dismiss."""
    for statement in ours.statements:
        if twin := theirs.counterpart(statement):
            own, rival = theirs.lacks(statement.values), ours.lacks(twin.values)
            if (own and rival) or _narrower(statement, twin, theirs) or _opposed(statement, twin):
                return True
    return False


def _narrower(one: Statement, other: Statement, theirs: Reading) -> bool:
    """The same sentence, but about `integration tests` for `tests`, or only `on Fridays`."""
    for added, replaced, following in steps(one, other):
        if senses(" ".join(added)) - theirs.terms and not senses(" ".join(replaced)):
            qualifies = bool(following and sense(following[0]) and sense(added[-1]))
            if qualifies or added[0] in _LIMITS:
                return True
    return False


def _opposed(one: Statement, other: Statement) -> bool:
    own, rival = set(one.words) - set(other.words), set(other.words) - set(one.words)
    return any(own & left and rival & right for left, right in OPPOSITES[:5])


def _joined(lesser: Note, fuller: Note) -> str:
    """The fuller note with what only the other says. Empty if there is no safe place for that."""
    if normal(lesser.text) in normal(fuller.text):
        return fuller.text
    text = fuller.text
    for block in blocks(lesser.text):
        whole = lesser.text[block.start : block.end]
        extra = [
            said
            for start, end in block.claims
            if not _is_covered(said := lesser.text[start:end], fuller.text)
        ]
        if not extra:
            continue
        if _is_prose(whole) and _is_prose(text) and not extra[0].startswith("**"):
            text = " ".join([_closed(text), *(" ".join(said.split()) for said in extra)])
        elif fuller.is_file:
            text += "\n\n" + (" ".join(extra) if _is_prose(whole) else whole)
        else:
            return ""
    return text


def _is_covered(sentence: str, text: str) -> bool:
    """Every term, value and command is there, and each clause within one sentence."""
    ours, theirs = read(sentence), read(text)
    if theirs.lacks(ours.values) or any(code not in normal(text) for code in code_spans(sentence)):
        return False
    return not denies(ours, theirs, 0.01) and all(
        any(clause.terms <= statement.terms for statement in theirs.statements)
        for clause in ours.clauses
    )


def _is_prose(text: str) -> bool:
    """One paragraph or bullet, which a further sentence can follow."""
    return not re.search(r"\n\s*(?:\n|[-*+|>#]|\d+[.)])|```|~~~|<!--|^\s*[|>#]|^ {4}", text)


def _closed(text: str) -> str:
    return text if re.search(r"[.!?。！？][\"')*_”’]*$", text) else f"{text}."


def _reason(lesser: Note, fuller: Note, text: str) -> str:
    if words(lesser.text) == words(fuller.text):
        return "The notes have the same words."
    if text == fuller.text:
        return "One note says all that the other does, wording aside."
    return "The notes state the same thing. Sentences with words of their own are kept."
