"""Rule 1: a quote that only repeats or confirms a claim cannot overturn it."""

from collections.abc import Sequence

from consolidation.text.clauses import JOINING, clause_break
from consolidation.text.markers import CHANGE_OF_MIND, POSSIBLE_CHANGE, TURN
from consolidation.text.tokens import literals, prose_terms, stem, terms, topic_terms, words
from consolidation.text.wordlists import ENDING_WORDS, NEGATIONS, NEGATIVE_WORDS
from consolidation.verify.evidence import Witness

ENDING_TERMS = NEGATIONS | terms(" ".join(ENDING_WORDS))
_NEGATIVE = NEGATIONS | {"off"} | terms(" ".join(NEGATIVE_WORDS))
_CLAUSE_BREAK = clause_break(f"(?i:{JOINING})", ".!?;:,", anywhere="\n")


def repeats_claim(claim: str, new: str, witnesses: Sequence[Witness]) -> bool:
    """Whether the quotes say what the claim does, and nothing that its edit into `new` adds."""
    return all(_repeats(claim, new, w) for w in witnesses) or _confirm(claim, new, witnesses)


def echoes(claim: str, witness: Witness) -> bool:
    """Whether the quote is the claim over again, apart from its numbers and paths."""
    own, said = prose_terms(claim), prose_terms(witness.quoted)
    differs = witness.failed or (terms(claim) ^ terms(witness.quoted)) & ENDING_TERMS
    return not differs and 4 * len(own & said) >= 3 * len(own | said) > 0


def _repeats(claim: str, new: str, witness: Witness) -> bool:
    """Whether one quote has the claim's terms and few others, in any order."""
    own, said = terms(claim), terms(witness.quoted)
    if witness.failed or not literals(claim) <= literals(witness.quoted):
        return False
    if (terms(new) | ENDING_TERMS) & said - own:
        return False
    return (own <= said and len(said) <= 2 * len(own)) or (not new and echoes(claim, witness))


def _confirm(claim: str, new: str, witnesses: Sequence[Witness]) -> bool:
    """Whether a clause of the newest quote states the claim, and no quote changes or denies it."""
    if any(witness.query or witness.failed for witness in witnesses):
        return False
    quotes = [w.quoted for w in sorted(witnesses, key=lambda w: (w.time, w.event))]
    said, newest, own = "\n".join(quotes), quotes[-1], _content(claim)
    has_news = _content(said) & terms(new) - terms(claim) or literals(new) - literals(claim)
    if has_news or not own or _words_of_change(said, own) - _words_of_change(claim, own):
        return False
    if _is_negative(new) != _is_negative(claim):
        clauses = _clauses(said)
        most = max((len(own & _content(clause)) for clause in clauses), default=0)
        closest = [clause for clause in clauses if len(own & _content(clause)) == most]
        if closest and all(_agrees(clause, claim) for clause in closest) and closest[-1] in newest:
            return not _takes_back(said.rpartition(closest[-1])[2])
    return _restates(newest, claim) and (not new or _sequence(new) not in _sequence(said))


def _agrees(clause: str, claim: str) -> bool:
    """Whether a clause is on the claim's side.

    Words of its own may reverse a clause with no negation, as in "I gave up eating meat".
    """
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
        and not TURN.search(" ".join(clauses[:start]))
        for start in range(len(clauses))
    )


def _takes_back(rest: str) -> bool:
    """Whether words take back what came before: "no, they are not", but not "no exceptions"."""
    denials = (c for c in _clauses(rest) if terms(c) & NEGATIONS and not _content(c) - {"ever"})
    return bool(TURN.search(rest)) or any("ever" not in words(clause) for clause in denials)


def _words_of_change(text: str, own: set[str]) -> set[str]:
    """Return the words that change a claim with these terms, unless denied as in "not allowed"."""
    found = list(CHANGE_OF_MIND.finditer(text))
    for clause in _clauses(text):
        others = _content(POSSIBLE_CHANGE.sub("", clause)) - own
        if len(others) <= 1 or own & _content(clause):
            found += POSSIBLE_CHANGE.finditer(clause)
    return {
        m[0].casefold() for m in found if NEGATIONS.isdisjoint(words(m.string[: m.start()])[-1:])
    }


def _clauses(text: str) -> list[str]:
    return [clause for clause in _CLAUSE_BREAK.split(text) if words(clause)]


def _content(text: str) -> set[str]:
    return topic_terms(text) - _NEGATIVE


def _is_negative(text: str) -> bool:
    """Whether a text is negative. Two negations cancel out, as in "do not forget"."""
    return sum(stem(word) in _NEGATIVE for word in words(text)) % 2 == 1


def _sequence(text: str) -> str:
    """Return the stems in their order, without articles."""
    kept = (stem(word) for word in words(text) if word not in ("a", "an", "the", "and", "please"))
    return f" {' '.join(kept)} "
