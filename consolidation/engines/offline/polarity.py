"""Whether two texts may be on opposite sides of one matter. Embeddings cannot tell."""

import re

from consolidation.text.statements import Reading, read, senses
from consolidation.verify.vetoes import may_deny

_RULED_OUT = re.compile(
    r"\b(?:off.limits|ruled out|immutable|non(?=-)|(?:reject|refus|exclud|omit|disabl|skip)\w*"
    r"|(?:keep|kept|leave|left|filter|switch|turn)\w*(?=(?: [^\s,;:.]+){0,4} (?:out|off)\b))\b",
    re.IGNORECASE,
)
_BOUND = re.compile(r"\bno (?=\w+ than\b)", re.IGNORECASE)
_SIDE = re.compile(r"\b(?:(over|above|more than)|under|below|less than|fewer than) \W?\d", re.I)


def may_clash(one: str, other: str) -> bool:
    above = [{bool(side) for side in _SIDE.findall(text)} for text in (one, other)]
    if all(above) and above[0].isdisjoint(above[1]):
        return True
    ours, theirs = plainly(one), plainly(other)
    denied = may_deny(ours, theirs) or _forbids(ours, theirs) or _forbids(theirs, ours)
    return denied and not _advises(ours, theirs) and not _advises(theirs, ours)


def plainly(text: str) -> Reading:
    """`Leave it out` forbids something, and `no later than` does not."""
    return read(_RULED_OUT.sub("not", _BOUND.sub("", text)))


def _terms(reading: Reading, *, negative: bool) -> set[str]:
    return {term for each in reading.clauses if each.negative == negative for term in each.terms}


def _forbids(ours: Reading, theirs: Reading) -> bool:
    """One is against a command, file or tool that the other has, and the other against nothing."""
    things = (each.text for each in ours.values & theirs.values if each.kind in ("code", "literal"))
    against = _terms(ours, negative=True) - _terms(ours, negative=False)
    return not _terms(theirs, negative=True) and any(senses(thing) & against for thing in things)


def _advises(ours: Reading, theirs: Reading) -> bool:
    """`Don't do A; do B` agrees with a note that asks for B, if A is not that note's own word."""
    asked = _terms(ours, negative=False) - _terms(ours, negative=True)
    return (
        not _terms(theirs, negative=True)
        and all(clause.terms - theirs.terms for clause in ours.clauses if clause.negative)
        and len(asked & theirs.terms) >= 2
    )
