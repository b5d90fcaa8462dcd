"""Rule 4, that silence is not evidence: a true quote on another matter settles nothing."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import compress

from consolidation.checkout.references import Reference, references_in
from consolidation.memory import Memory
from consolidation.memory.notes import Claim, Note
from consolidation.night_context import NightContext
from consolidation.text.markers import NO_NEED
from consolidation.text.rules import RULE
from consolidation.text.tokens import prose_terms, terms, topic_terms
from consolidation.text.values import written_values
from consolidation.transcripts.redaction import redact
from consolidation.verify.evidence import Witness
from consolidation.verify.refusals import Refused
from consolidation.verify.repetition import ENDING_TERMS, echoes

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
    witnesses = [witness for witness in witnesses if not echoes(claim.text, witness)]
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
        or terms(" ".join(witness.quoted for witness in witnesses)) & ENDING_TERMS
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
