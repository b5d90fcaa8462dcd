"""Another value: the claim's subject and attribute, with a different value of the same type."""

from collections.abc import Iterator

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.links import Link
from consolidation.engines.offline.checking.signals import subjects
from consolidation.engines.offline.checking.signals.likelihood import is_likely
from consolidation.engines.offline.checking.signals.slots import MANY_VALUED, Slot
from consolidation.engines.offline.checking.signs import Says, Sign, level
from consolidation.engines.offline.checking.stems import stems, topical
from consolidation.engines.offline.checking.values import Kind, Value, fit


def read(link: Link) -> Iterator[Sign]:
    if link.strength < 0.5 or (link.belief.is_history and not link.is_source):
        return
    said = link.statement
    for old in link.belief.current:
        if not any(fit(old, value) for value in said.values) and not stems(old.text) <= said.stems:
            continue
        if sign := _sign(Slot(link, old)):
            yield sign


def _sign(slot: Slot) -> Sign | None:
    link, said = slot.link, slot.link.statement
    if slot.in_use:
        return _holds(slot, slot.in_use)
    if not slot.rivals or not slot.could_be_replaced or link.passage.is_passing(said):
        return None
    sure = _is_spelled_out(slot)
    if not (sure or slot.is_disowned or is_likely(link)):
        return None
    new = slot.rivals[0]
    who = "the user gave" if link.passage.by_user else "a tool showed"
    reason = f"Another value: {who} {new.text} where the note has {slot.old.text}."
    quotes = (*(s.quote for s in slot.named_in if s is not said), said.quote)
    # A tool prints many values, so only one that it ties to the subject can outdate an edit.
    is_tied = link.passage.by_user or slot.is_disowned or (slot.is_labelled and not slot.foreign)
    says = level(sure) if sure or is_tied or slot.beyond_value >= 2.4 else Says.HINTS
    return Sign(link.belief, says, said.event, quotes, reason, slot.old, slot.spelling(new))


def _holds(slot: Slot, mention: Value) -> Sign | None:
    link = slot.link
    if slot.beyond_value < 0.5 or not fit(slot.old, mention) or link.passage.event.error:
        return None
    if link.lead_over(lambda topic: any(map(slot.old.equals, topic.values))) < 0.8:
        return None  # It is another note's value.
    own = link.belief.stems | link.belief.topic.title
    is_ours = link.passage.by_user or own & topical(link.statement.text) - stems(slot.old.text)
    says = Says.HOLDS if is_ours and link.lead >= 1 and slot.beyond_value >= 1 else Says.WAVERS
    return Sign(link.belief, says, link.statement.event, (link.statement.quote,), old=slot.old)


def _is_spelled_out(slot: Slot) -> bool:
    """Whether it is worth an edit: the new value is certain, and so is whose value it is."""
    link, passage = slot.link, slot.link.passage
    if _is_ambiguous(slot) or passage.on_side_branch or not passage.is_plain:
        return False
    if passage.event.error or (passage.is_hedged(link.statement) and not slot.is_disowned):
        return False
    if slot.is_elsewhere and not (slot.is_disowned or slot.answers_failure):
        return False
    if slot.is_echoed and _answers(slot):
        return True
    if cues.NOT_YET.search(link.statement.text):
        return False
    return (bool(slot.named_in or slot.is_swapped) and _replaces(slot)) or _restates(slot)


def _answers(slot: Slot) -> bool:
    """The old value was just used, and the user replies with another."""
    is_like = slot.is_tight or (slot.old.kind not in MANY_VALUED and not slot.foreign)
    if slot.answers_failure and slot.old.kind is not Kind.NAME:
        return is_like or not slot.foreign
    if slot.has_cue:
        is_ours = slot.is_labelled and (slot.beyond_value >= 2 or not slot.foreign)
        return is_like or is_ours or slot.is_disowned
    return slot.is_tight and slot.is_adopted and slot.beyond_value >= 1.2


def _replaces(slot: Slot) -> bool:
    """The passage names the old value and one new one, whatever words connect them."""
    link = slot.link
    if not slot.is_disowned:
        is_marked = link.passage.by_user and (slot.has_cue or slot.is_adopted)
        return is_marked and slot.is_tight and slot.beyond_value >= 1 and slot.lead >= 1.5
    if link.is_identified or not slot.has_own_subject(lenient=True):
        return slot.beyond_value >= (1.2 if slot.foreign or link.lead < 1 else 0.5)
    is_ours = slot.names_subject or (slot.is_tight and slot.beyond_value >= 2)
    return is_ours and slot.lead >= 1.5 and (slot.is_tight or slot.is_labelled)


def _restates(slot: Slot) -> bool:
    """The old value goes unnamed, so the words around the new one must be the note's."""
    link, by_user = slot.link, slot.link.passage.by_user
    is_single = slot.old.kind not in MANY_VALUED
    if slot.is_tight and slot.is_labelled and link.is_looked_up and link.is_source:
        return is_single
    if slot.has_own_subject(lenient=slot.is_adopted) or not (by_user or slot.beyond_value >= 2):
        return False
    if slot.has_cue and (by_user or slot.is_tight):
        return slot.is_restated or (slot.is_tight and slot.beyond_value >= 2 and by_user)
    if slot.is_tight and slot.is_adopted and slot.is_labelled and slot.beyond_value >= 2:
        return is_single
    return slot.is_tight and slot.is_restated and (is_single or slot.old.kind is Kind.CHOICE)


def _is_ambiguous(slot: Slot) -> bool:
    """Whether another value, another note or another subject could be the one that is meant."""
    new = slot.rivals[0]
    return (
        len(slot.rivals) > 1
        or slot.has_twin()
        or slot.is_added
        or subjects.is_in_doubt(slot)
        or bool(new.unit and not slot.is_tight and not (new.kind is Kind.NAME and slot.is_echoed))
        or new.text.lower() in ("once", "twice")  # It cannot stand before "times".
        or (slot.lead <= 1.1 and not (slot.is_restated and slot.lead >= 0.9))
    )
