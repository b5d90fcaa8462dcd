"""Silence is not evidence (rule 4): a true quote on another matter settles nothing."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress

from consolidation.checkout.references import Reference, references_in
from consolidation.memory import Memory
from consolidation.memory.notes import Claim, Note
from consolidation.night_context import NightContext
from consolidation.text.words import NEGATIONS, literals, terms
from consolidation.transcripts.redaction import redact
from consolidation.verify.authority import is_rule
from consolidation.verify.evidence import CitedEvent, subject
from consolidation.verify.quotes import Refused
from consolidation.verify.values import values

NEAR = 0.25
"""A cosine that an unrelated turn reaches less often than it shares a word with a note."""
_ENDING = NEGATIONS | terms(
    """done finish complete stop drop remove delete cancel end gone lift retire scrap forget close
    resolve fix anymore longer got arrive came paid sent bought sold left quit tired lost"""
)
_LIFTING = re.compile(r"\bno need\b|(?:no longer|n['’o]t) (?:need|have) to\b", re.IGNORECASE)


def about(context: NightContext, note: Note, witnesses: Sequence[CitedEvent]) -> list[CitedEvent]:
    """Those who speak of what the note does. Raises `Refused` if there are none."""
    found = [w for w in witnesses if w.topic & _topic(note.searchable) or _resolves(w, note.text)]
    if found := found or _near_in_meaning(context, note, witnesses):
        return found
    raise Refused("its evidence does not mention what the note is about")


def _resolves(witness: CitedEvent, text: str) -> bool:
    """Whether it is what the checkout says of something that the text names."""
    return isinstance(witness.query, Reference) and witness.query in references_in(text)


def _near_in_meaning(
    context: NightContext, note: Note, witnesses: Sequence[CitedEvent]
) -> list[CitedEvent]:
    """People change a fact in words of their own: "I eat fish now", for "is vegetarian"."""
    people = [witness for witness in witnesses if witness.is_user]
    texts = [redact(note.text, context.scope.options.redact), *(w.quoted for w in people)]
    if not people or (vectors := context.embedder.embed(texts)) is None:
        return []
    return list(compress(people, vectors[1:] @ vectors[0] >= NEAR))


def is_about_another(memory: Memory, claim: Claim, new: str, witness: CitedEvent) -> bool:
    """Whether the quote names the subject of a note with a like claim, and not this note's."""
    if witness.query:  # Code shares its words with many notes, and names none as its subject.
        return False
    note = memory.by_id[claim.note]
    own, frame = _topic(note.searchable), _frame(claim.text)
    said = subject(f"{witness.call} {witness.quoted}")
    if not (unnamed := (_topic(note.title) & frame) - said):
        return False
    foreign = said - own - terms(new)
    for other in (other for other in memory.notes if _topic(other.title) & foreign):
        theirs = _topic(other.searchable)
        if unnamed - theirs and said & own <= theirs and 2 * len(frame & theirs) >= len(frame):
            return True
    return False


def repeats(claim: str, new: str, witness: CitedEvent) -> bool:
    """Whether the quote says all that the claim does, and nothing that the edit adds."""
    own, said = terms(claim), terms(witness.quoted)
    if witness.failed or not literals(claim) <= literals(witness.quoted):
        return False
    if (terms(new) | _ENDING) & said - own:
        return False
    return (own <= said and len(said) <= 2 * len(own)) or (not new and _echoes(claim, witness))


def withdraws(claim: Claim, note: Note, witnesses: Sequence[CitedEvent]) -> bool:
    """A withdrawal has no new value to check, so its evidence must name the claim's own content.

    One that says the same thing with another value calls for a rewrite instead.
    """
    witnesses = [witness for witness in witnesses if not _echoes(claim.text, witness)]
    own = subject(claim.text)
    # A note's other claims often name the same code, so for the project any of its words count.
    shown = own.intersection(term for w in witnesses if w.query for term in w.topic)
    if len(shown) > 1 or any(w.is_absence or _resolves(w, claim.text) for w in witnesses):
        return True
    others = [other.text for other in note.body_claims if other != claim]
    # People lift a rule in words of their own. If a note has one, its subject is enough.
    is_lifted = is_rule(claim.text) and not any(map(is_rule, others))
    is_lifted &= any(w.is_user and _LIFTING.search(w.quoted) for w in witnesses)
    if others and claim in note.body_claims and not is_lifted:
        own = own - subject(" ".join(others)) or own
    around = {term for witness in witnesses for term in witness.topic}
    if not (shared := len(own & around)):
        return False
    named = any(own & subject(value) and subject(value) <= around for value in values(claim.text))
    ended = terms(" ".join(witness.quoted for witness in witnesses)) & _ENDING
    whole = subject(f"{claim.text} {note.title}")
    return named or is_lifted or bool(ended) or shared == len(own) or len(whole & around) >= 2


def is_noted(text: str, note: Note) -> bool:
    """Whether the text says what the note does, in other words or with another number or path."""
    frame, theirs = _frame(text), _topic(note.searchable)
    title = _topic(note.title)
    same_subject = bool(title) and title <= frame and 5 * len(frame & theirs) >= 3 * len(frame)
    return len(frame & theirs) > 1 and (
        frame <= theirs or (same_subject and not _names(text, theirs))
    )


def _names(text: str, known: frozenset[str]) -> bool:
    """Whether the text has a name of its own, and so may be a second fact of the same kind."""
    return any(_frame(value) - known for value in values(text))


def _echoes(claim: str, witness: CitedEvent) -> bool:
    """Whether the quote is the claim over again, its literals aside."""
    frame, said = _frame(claim), _frame(witness.quoted)
    turned = (terms(claim) ^ terms(witness.quoted)) & _ENDING or witness.failed
    return not turned and 4 * len(frame & said) >= 3 * len(frame | said) > 0


@lru_cache(maxsize=1000)
def _frame(text: str) -> frozenset[str]:
    """What a text speaks of, without its numbers and paths."""
    return _topic(text) - terms(" ".join(literals(text)))


@lru_cache(maxsize=20_000)
def _topic(text: str) -> frozenset[str]:
    return frozenset(subject(text))
