"""One score of how likely a statement is to contradict a claim. It can flag, but never edit."""

import math
from collections.abc import Iterator

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.links import Link
from consolidation.engines.offline.checking.signals.roles import Role, role
from consolidation.engines.offline.checking.signals.slots import MANY_VALUED, Slot
from consolidation.engines.offline.checking.signals.withdrawals import ending_clause
from consolidation.engines.offline.checking.signs import Says, Sign
from consolidation.engines.offline.checking.stems import topical
from consolidation.engines.offline.checking.values import Kind

WEIGHTS = {
    "bias": -3.1,
    "cover": 1.1,
    "title": 0.6,
    "lead": 0.9,
    "reply": 1.0,
    "echoed": 1.0,
    "user": -0.3,
    "turn": 0.8,
    "ended": 1.4,
    "disowned": 1.6,
    "rival": 1.4,
    "measure": 0.8,
    "done": 1.1,
}
"""Log odds, as `benchmarks/fit_likelihood.py` prints them."""
THRESHOLD = -2.0
"""About one chance in eight: a flag costs a glance, and a stale note misleads for good."""
_STANDS = (cues.NEGATION, cues.DISLIKING)
_OPEN_ENDED = (Kind.NAME, Kind.PATH, Kind.ADDRESS)


def read(link: Link) -> Iterator[Sign]:
    if link.passage.is_plain and is_likely(link):
        said = link.statement
        who = "the user said" if link.passage.by_user else "a tool showed"
        reason = f"Likely change: what {who} on this subject may contradict the note."
        yield Sign(link.belief, Says.HINTS, said.event, (said.quote,), reason)


def is_likely(link: Link) -> bool:
    found = features(link)
    return bool(found) and sum(WEIGHTS[name] * found[name] for name in found) > THRESHOLD


def features(link: Link) -> dict[str, float]:
    """Each lies between -1 and 1. There are none if the statement cannot count against it."""
    belief, said, passage, total = link.belief, link.statement, link.passage, link.topics.total
    if link.strength < 0.9 or passage.is_passing(said) or _insists(link):
        return {}
    if belief.is_history and not link.is_source:
        return {}
    slots = [Slot(link, value) for value in belief.current]
    unused = [slot for slot in slots if not slot.is_subject and not slot.in_use]
    rivalled = [slot for slot in unused if slot.rivals and slot.could_be_replaced]
    if not rivalled and _leaves_it(link, slots):
        return {}
    own, by_user = topical(belief.text), passage.by_user
    whole = total(own) or 1
    refuses = cues.OBJECTION.match(said.text) and not own.isdisjoint(said.stems)
    objects = by_user and bool(said.tells_of_change or refuses)
    turn_changes = by_user and any(other.tells_of_change for other in passage.statements)
    ending = ending_clause(link)
    if ending and not rivalled and link.lead < 0.7:
        return {}  # What was ended is another note's.
    found = {
        "bias": 1,
        # How surely it is about this claim.
        "cover": total(own & said.stems) / whole,
        "title": bool(belief.topic.title & said.stems),
        "lead": max(-1, min(1, math.log2(max(link.lead, 0.5)))),
        "reply": objects * total(own & passage.dialogue) / whole,
        "echoed": sum(slot.is_echoed for slot in unused) / max(len(unused), 1),
        # How much speaks for a change.
        "user": by_user,
        "turn": turn_changes * total(own & passage.stems) / whole,
        "ended": by_user * min(1, total(own & topical(ending))),
        "disowned": sum(slot.is_disowned for slot in unused) / max(len(unused), 1),
        "rival": bool(rivalled),
        "measure": any(slot.is_tight and slot.old.kind not in _OPEN_ENDED for slot in rivalled),
        "done": belief.is_task and bool(cues.DONE.search(said.text)),
    }
    # Shared words alone contradict nothing, least of all in the session that the note sums up.
    if link.is_source or not link.is_direct:
        return found if found["measure"] else {}
    stands_against = turn_changes or any(cue.search(passage.text) for cue in _STANDS)
    is_told = objects or (by_user and found["cover"] and stands_against)
    is_shown = found["done"] or (found["cover"] and cues.ABOLISHED.search(said.text))
    return found if rivalled or is_told or is_shown else {}


def _leaves_it(link: Link, slots: list[Slot]) -> bool:
    """Whether the statement keeps what the claim says, adds to it, or tells how it came about."""
    said = link.statement
    return bool(
        (cues.STILL.search(said.text) and not said.tells_of_change)
        or (cues.ADDING.search(said.text[8:]) and not cues.CEASED.search(said.text))
        or any(slot.in_use and slot.old.kind not in MANY_VALUED for slot in slots)
        or any(slot.in_use and role(said, slot.in_use) is Role.NEW for slot in slots)
    )


def _insists(link: Link) -> bool:
    """Whether the user presses a rule home: "stop doing it" of a ban, "stop forgetting it"."""
    text = link.statement.text
    if link.belief.is_negative:
        lifted = cues.ABOLISHED.search(text) or cues.ALLOWED.search(text) or "need" in text
        return not lifted and bool(link.statement.swaps or cues.NEGATION.search(text))
    return bool(cues.REMINDING.search(text))
