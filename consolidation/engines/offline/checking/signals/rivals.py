"""Another value: the claim's subject and attribute, with a different value of the same type."""

from collections.abc import Iterator

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.links import Link
from consolidation.engines.offline.checking.signals.roles import Role, role
from consolidation.engines.offline.checking.signals.slots import MANY_VALUED, Slot
from consolidation.engines.offline.checking.signs import Says, Sign, level
from consolidation.engines.offline.checking.stems import stems, topical
from consolidation.engines.offline.checking.values import Kind, Value, fit, mentions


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
    named = mentions(slot.old, said.text, said.values)
    in_use = [value for value in named if role(said, value) is not Role.OLD]
    if in_use and not slot.is_displaced(in_use[0]):
        return _holds(slot, in_use[0])
    if not slot.rivals or not _is_suggested(slot) or link.passage.is_passing(said):
        return None
    new = slot.rivals[0]
    who = "The user gave" if link.passage.by_user else "A tool showed"
    reason = f"Another value: {who} {new.text} where the note has {slot.old.text}."
    quotes = (*(s.quote for s in slot.named_in if s is not said), said.quote)
    says = level(_is_spelled_out(slot))
    return Sign(link.belief, says, said.event, quotes, reason, slot.old, slot.spelling(new))


def _holds(slot: Slot, mention: Value) -> Sign | None:
    link = slot.link
    if slot.beyond_value < 0.5 or not fit(slot.old, mention) or link.passage.event.error:
        return None
    if link.lead_over(lambda topic: any(map(slot.old.equals, topic.values))) < 0.8:
        return None  # It is another note's value.
    says = Says.HOLDS if link.lead >= 1 and slot.beyond_value >= 1 else Says.WAVERS
    return Sign(link.belief, says, link.statement.event, (link.statement.quote,), old=slot.old)


def _is_suggested(slot: Slot) -> bool:
    """Whether it is worth a flag."""
    link, said = slot.link, slot.link.statement
    if slot.lead < 0.9 or (link.lead < 0.6 and not slot.is_restated):
        return False
    if slot.is_outdone() or not (slot.is_disowned or slot.is_echoed or slot.shares_a_subject):
        return False
    if slot.is_disowned:
        return slot.beyond_value >= 0.5 or slot.is_echoed
    if slot.is_subject or (slot.named_in and said not in slot.named_in):
        return False
    if slot.is_added or (slot.old.kind in MANY_VALUED and cues.ADDING.search(link.passage.text)):
        return False
    is_measure = slot.is_tight and slot.old.kind not in MANY_VALUED
    if not (link.is_direct or is_measure or slot.is_restated):
        return False
    return _is_told(slot) if link.passage.by_user else _is_shown(slot)


def _is_told(slot: Slot) -> bool:
    """The more the user's words mark a change, the fewer of the note's words they need."""
    link, said = slot.link, slot.link.statement
    if not link.passage.is_plain or (slot.old.text.isupper() and slot.old.kind is Kind.NAME):
        return slot.is_tight and slot.is_restated and slot.has_cue
    if slot.answers_failure and slot.old.kind is not Kind.NAME:
        return True
    if slot.is_echoed and slot.old.kind in MANY_VALUED and not slot.is_tight:
        return slot.has_cue and link.is_closest and slot.link.is_named
    if slot.is_echoed and (slot.has_cue or slot.is_tight or link.follows_failure):
        return True
    if slot.old.kind in MANY_VALUED and not slot.has_cue:
        return slot.is_tight and slot.is_restated
    if slot.is_restated:
        return True
    if not slot.is_tight and not (slot.has_cue and topical(said.text) & link.shared.keys()):
        return False
    cue = 1 if slot.has_cue else 0.5 if cues.HINT.search(said.text) else 0
    return slot.beyond_value >= 2.35 - 0.7 * cue - 0.7 * slot.is_tight


def _is_shown(slot: Slot) -> bool:
    """A tool prints many values, so its line or its call must name the attribute."""
    link, new = slot.link, slot.rivals[0]
    call = link.passage.event.call
    if slot.places(call) or new.text in call or link.passage.event.error:
        return False
    if slot.old.kind in MANY_VALUED:
        return slot.is_tight and (slot.is_restated or slot.has_cue) and slot.beyond_value > 2
    if not slot.is_tight:
        return slot.is_restated or (slot.is_labelled and slot.beyond_value >= 2.2)
    return slot.beyond_value >= (0.6 if link.is_looked_up else 1.8 if slot.is_labelled else 2.4)


def _is_spelled_out(slot: Slot) -> bool:
    """Whether it is worth an edit: the new value is certain, and so is whose value it is."""
    link = slot.link
    if _is_ambiguous(slot) or link.passage.on_side_branch or not link.passage.is_plain:
        return False
    is_single = slot.old.kind not in MANY_VALUED
    if slot.answers_failure and slot.old.kind is not Kind.NAME and not slot.foreign:
        return True
    if slot.is_echoed and slot.has_cue:
        return (
            slot.is_disowned
            or slot.is_tight
            or (is_single and bool(slot.named_in or not slot.foreign))
        )
    if cues.NOT_YET.search(link.statement.text):
        return False
    if slot.is_disowned:
        is_ours = link.is_identified or not slot.has_own_subject(lenient=True)
        return is_ours and slot.beyond_value >= (1.2 if slot.foreign or link.lead < 1 else 0.5)
    if slot.is_tight and slot.is_labelled and link.is_looked_up and link.is_source:
        return is_single
    if slot.has_own_subject(lenient=False):
        return False
    if slot.has_cue and link.passage.by_user:
        return slot.is_restated or (slot.is_tight and slot.beyond_value >= 2)
    return slot.is_tight and slot.is_restated and (is_single or slot.old.kind is Kind.CHOICE)


def _is_ambiguous(slot: Slot) -> bool:
    """Whether another value, another note or another subject could be the one that is meant."""
    new = slot.rivals[0]
    return (
        len(slot.rivals) > 1
        or slot.has_twin()
        or slot.is_added
        or slot.is_narrowed()
        or slot.is_former
        or bool(new.unit and not slot.is_tight)
        or new.text.lower() in ("once", "twice")  # It cannot stand before "times".
        or (slot.lead <= 1.1 and not (slot.is_restated and slot.lead >= 0.9))
    )
