"""Tell whether a true quote bears on a claim. One on another matter settles nothing (rule 4)."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import compress

from consolidation.checkout.references import Reference, references_in
from consolidation.memory import Memory
from consolidation.memory.notes import Claim, Note
from consolidation.night_context import NightContext
from consolidation.text.cues import CHANGE_OF_MIND, NO_NEED, POSSIBLE_CHANGE, RULE, TURN
from consolidation.text.sentences import SPEECH_BREAK
from consolidation.text.tokens import literals, prose_terms, stem, terms, topic_terms, words
from consolidation.text.values import written_values
from consolidation.text.wordlists import ENDING_WORDS, NEGATIONS, NEGATIVE_WORDS
from consolidation.transcripts.redaction import redact
from consolidation.verify.evidence import Witness
from consolidation.verify.refusals import Refused

NEAR_IN_MEANING = 0.25
"""A cosine that an unrelated turn reaches less often than it shares a word with a note."""

_topic = lru_cache(maxsize=20_000)(topic_terms)
"""Each finding is compared with every note, so the notes' terms are kept."""


def about_note(context: NightContext, note: Note, witnesses: Sequence[Witness]) -> list[Witness]:
    """Return the witnesses that speak of the note's topic. Raises `Refused` if there are none."""
    found = [w for w in witnesses if w.topic & _topic(note.searchable) or _resolves(w, note.text)]
    if found := found or _near_in_meaning(context, note, witnesses):
        return found
    raise Refused("its evidence does not mention what the note is about")


def is_about_another(memory: Memory, claim: Claim, new: str, witness: Witness) -> bool:
    """Whether the quote names the subject of a note with a like claim, and not this note's."""
    if witness.query:  # Code shares its words with many notes, and names none as its subject.
        return False
    note = memory.by_id[claim.note]
    own, claimed = _topic(note.searchable), prose_terms(claim.text)
    said = topic_terms(f"{witness.call} {witness.quoted}")
    if not (unnamed := (_topic(note.title) & claimed) - said):
        return False
    foreign = said - own - terms(new)
    rivals = (_topic(other.searchable) for other in memory.notes if _topic(other.title) & foreign)
    return any(
        unnamed - theirs and said & own <= theirs and 2 * len(claimed & theirs) >= len(claimed)
        for theirs in rivals
    )


def withdraws(claim: Claim, note: Note, witnesses: Sequence[Witness]) -> bool:
    """Whether the witnesses speak of the very claim that is to be withdrawn.

    A withdrawal has no new value to check, so its evidence must name the claim's own content.
    Evidence that says the same thing with another value calls for a rewrite instead.
    """
    witnesses = [witness for witness in witnesses if not _echoes(claim.text, witness)]
    own = topic_terms(claim.text)
    # A note's other claims often name the same code, so for the checkout any of its words count.
    shown = own.intersection(term for w in witnesses if w.query for term in w.topic)
    if len(shown) > 1 or any(w.is_absence or _resolves(w, claim.text) for w in witnesses):
        return True
    others = [other.text for other in note.body_claims if other != claim]
    # People lift a rule in words of their own. If it is the note's only rule, its topic is enough.
    is_only_rule = RULE.search(claim.text) and not any(map(RULE.search, others))
    is_lifted = is_only_rule and any(w.is_user and NO_NEED.search(w.quoted) for w in witnesses)
    if claim in note.body_claims and not is_lifted:
        own = own - topic_terms(" ".join(others)) or own
    around = {term for witness in witnesses for term in witness.topic}
    if not own & around:
        return False
    details = map(topic_terms, written_values(claim.text))
    return bool(
        is_lifted
        or own <= around
        or any(own & detail and detail <= around for detail in details)
        or terms(" ".join(witness.quoted for witness in witnesses)) & _ENDING_TERMS
        or len(topic_terms(f"{claim.text} {note.title}") & around) >= 2
    )


def is_noted(text: str, note: Note) -> bool:
    """Whether a note says what the text does, in other words or with another number or path."""
    said, noted, title = prose_terms(text), _topic(note.searchable), _topic(note.title)
    if len(said & noted) < 2:
        return False
    same_subject = bool(title) and title <= said and 5 * len(said & noted) >= 3 * len(said)
    # With a name of its own, the text may be a second fact of the same kind.
    return said <= noted or (
        same_subject and all(prose_terms(value) <= noted for value in written_values(text))
    )


def _resolves(witness: Witness, text: str) -> bool:
    """Whether the witness is what the checkout says of something that the text names."""
    return isinstance(witness.query, Reference) and witness.query in references_in(text)


def _near_in_meaning(
    context: NightContext, note: Note, witnesses: Sequence[Witness]
) -> list[Witness]:
    """Return the user's quotes that share no word with a note, but are near it in meaning.

    People change a fact in words of their own, such as "I eat fish now" for "is vegetarian".
    """
    people = [witness for witness in witnesses if witness.is_user]
    texts = [redact(note.text, context.scope.options.redact), *(w.quoted for w in people)]
    if not people or (vectors := context.embedder.embed(texts)) is None:
        return []
    return list(compress(people, vectors[1:] @ vectors[0] >= NEAR_IN_MEANING))


# A quote that only repeats or confirms a claim cannot overturn it (rule 1).

_ENDING_TERMS = NEGATIONS | terms(" ".join(ENDING_WORDS))
_NEGATIVE = NEGATIONS | {"off"} | terms(" ".join(NEGATIVE_WORDS))


def repeats_claim(claim: str, new: str, witnesses: Sequence[Witness]) -> bool:
    """Whether the quotes say what the claim does, and nothing that its edit into `new` adds."""
    return all(_repeats(claim, new, w) for w in witnesses) or _confirm(claim, new, witnesses)


def _echoes(claim: str, witness: Witness) -> bool:
    """Whether the quote is the claim over again, apart from its numbers and paths."""
    own, said = prose_terms(claim), prose_terms(witness.quoted)
    differs = witness.failed or (terms(claim) ^ terms(witness.quoted)) & _ENDING_TERMS
    return not differs and 4 * len(own & said) >= 3 * len(own | said) > 0


def _repeats(claim: str, new: str, witness: Witness) -> bool:
    """Whether one quote has the claim's terms and few others, in any order."""
    own, said = terms(claim), terms(witness.quoted)
    if witness.failed or not literals(claim) <= literals(witness.quoted):
        return False
    if (terms(new) | _ENDING_TERMS) & said - own:
        return False
    return (own <= said and len(said) <= 2 * len(own)) or (not new and _echoes(claim, witness))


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
    return [clause for clause in SPEECH_BREAK.split(text) if words(clause)]


def _content(text: str) -> set[str]:
    return topic_terms(text) - _NEGATIVE


def _is_negative(text: str) -> bool:
    """Whether a text is negative. Two negations cancel out, as in "do not forget"."""
    return sum(stem(word) in _NEGATIVE for word in words(text)) % 2 == 1


def _sequence(text: str) -> str:
    """Return the stems in their order, without articles."""
    kept = (stem(word) for word in words(text) if word not in ("a", "an", "the", "and", "please"))
    return f" {' '.join(kept)} "
