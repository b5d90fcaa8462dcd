"""Rule 1: a quote that confirms a claim cannot turn it round or withdraw it."""

import re
from collections.abc import Sequence

from consolidation.text.words import NEGATIONS, literals, stem, terms, words
from consolidation.verify.evidence import CitedEvent, subject

_CLAUSE_END = re.compile(
    r"[.!?;:,](?=\s|$)|[\n()]|\s[-–—]+\s|\s(?=(?:and|but|so|because|since)\s)", re.IGNORECASE
)
_NEGATIVE = {*NEGATIONS, "off"} | terms(
    """nobody nothing stop quit ban forbid forbidden prohibit disable dislike hate forget refuse
    skip fail lack unable"""
)
_CHANGE = re.compile(
    r"\b(?:no longer|any ?more|used to|untrue|not (?:true|the case)|outdated|obsolete|lift|scrap"
    r"|revok|relax|disregard|forget (?:that|it|about|what)|never ?mind|instead|unless|except\b)",
    re.IGNORECASE,
)
_MAYBE_CHANGE = re.compile(
    r"\b(?:was|were|old|wrong|false|fine|allowed|ok(?:ay)?(?= to)|optional"
    r"|(?:chang|drop|cancel|remov|delet|retir|ignor)\w+)\b",
    re.IGNORECASE,
)
"""These count only in a clause on the claim itself: "that was the old rule"."""
_TURN = re.compile(r"\b(?:but|however|actually|now|done|finished|over|ended|gone)\b", re.IGNORECASE)


def is_confirmed(claim: str, new: str, witnesses: Sequence[CitedEvent]) -> bool:
    """Whether the newest quote says what the claim does, and no quote says what the edit does."""
    if any(witness.query or witness.failed for witness in witnesses):
        return False
    ordered = sorted(witnesses, key=lambda witness: (witness.time, witness.event))
    said = "\n".join(witness.quoted for witness in ordered)
    added = terms(new) - terms(claim) - _NEGATIVE
    if subject(said) & added or (literals(new) - literals(claim)) or not (own := _content(claim)):
        return False
    if _changes(said, own) - _changes(claim, own):
        return False
    newest = ordered[-1].quoted
    if (new and _is_negative(new) != _is_negative(claim)) or (not new and _is_negative(claim)):
        clauses = _clauses(said)
        closest = max((len(own & _content(clause)) for clause in clauses), default=0)
        stating = [clause for clause in clauses if len(own & _content(clause)) == closest]
        if stating and all(_agrees(clause, claim) for clause in stating) and stating[-1] in newest:
            return not _takes_back(said.rpartition(stating[-1])[2])
    return _restates(newest, claim) and (not new or _sequence(new) not in _sequence(said))


def _agrees(clause: str, claim: str) -> bool:
    """Words of its own may turn a clause round with no negation, as in "I gave up eating meat"."""
    own, said = _content(claim), _content(clause)
    if _is_negative(clause) != _is_negative(claim) or 3 * len(own & said) < 2 * len(own):
        return False
    if said <= own:
        return True
    opening = next(term for term in map(stem, words(clause)) if term in said)
    return own <= said and (_is_negative(claim) or (opening in own and len(own) > 2))


def _restates(quote: str, claim: str) -> bool:
    """Whether whole clauses of the quote are the claim word for word, and it is left standing."""
    clauses, count = _clauses(quote), len(_clauses(claim))
    return any(
        _sequence(" ".join(clauses[start : start + count])) == _sequence(claim)
        and not _takes_back(", ".join(clauses[start + count :]))
        and not _TURN.search(" ".join(clauses[:start]))
        for start in range(len(clauses))
    )


def _takes_back(rest: str) -> bool:
    """Such as "no, they are not". "No exceptions" denies something else."""
    denials = (c for c in _clauses(rest) if terms(c) & NEGATIONS and not _content(c) - {"ever"})
    return bool(_TURN.search(rest)) or any("ever" not in words(clause) for clause in denials)


def _clauses(text: str) -> list[str]:
    return [clause for clause in _CLAUSE_END.split(text) if words(clause)]


def _content(text: str) -> set[str]:
    return subject(text) - _NEGATIVE


def _changes(text: str, own: set[str]) -> set[str]:
    """Words of change, except where they are denied, as in "it is not allowed"."""
    found = list(_CHANGE.finditer(text))
    for clause in _clauses(text):
        others = _content(_MAYBE_CHANGE.sub("", clause)) - own
        if len(others) <= 1 or own & _content(clause):
            found += _MAYBE_CHANGE.finditer(clause)
    denied = NEGATIONS.intersection
    return {m[0].casefold() for m in found if not denied(words(m.string[: m.start()])[-1:])}


def _is_negative(text: str) -> bool:
    """Two negations cancel out, as in "do not forget"."""
    return sum(stem(word) in _NEGATIVE for word in words(text)) % 2 == 1


def _sequence(text: str) -> str:
    """The words in their order, without articles."""
    kept = (stem(word) for word in words(text) if word not in ("a", "an", "the", "and", "please"))
    return f" {' '.join(kept)} "
