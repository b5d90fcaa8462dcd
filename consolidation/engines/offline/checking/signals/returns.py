"""A change is undone, or the claim is said or seen again."""

from collections.abc import Iterator

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.links import Link
from consolidation.engines.offline.checking.passages import CONTEXT
from consolidation.engines.offline.checking.signals.roles import Role, role
from consolidation.engines.offline.checking.signs import Says, Sign
from consolidation.engines.offline.checking.stems import stems, topical
from consolidation.engines.offline.checking.values import Kind, fit, mentions, values

CONFIRMING = 0.6
"""The share of a claim's words that a statement must have to confirm it."""


def read_undoing(link: Link) -> Iterator[Sign]:
    belief, said = link.belief, link.statement
    if not said.goes_back or cues.NEGATION.search(said.text[:12]):
        return
    others = [value for value in said.values if role(said, value) is Role.NEW]
    if any(fit(old, new) == 2 and not old.equals(new) for old in belief.current for new in others):
        return
    if link.strength >= 0.5 and (link.is_named or not cues.OPEN_TASK.search(belief.text)):
        is_plain = "back" not in said.stems or topical(said.text) & belief.topic.stems
        sure = is_plain and link.lead >= 0.8 and link.strength >= 1
        yield Sign(belief, Says.HOLDS if sure else Says.WAVERS, said.event, (said.quote,))


def read_use(link: Link) -> Iterator[Sign]:
    """A call works with the old value of a claim that is in doubt, as when it is put back."""
    belief, passage, call = link.belief, link.passage, link.passage.event.call[:CONTEXT]
    if not belief.latest or not call or passage.event.error:
        return
    found = values(call)
    for old, new in belief.latest.items():
        used = mentions(old, call, found)
        if (
            used
            and call.rfind(new) < used[-1].start
            and link.strength_without(stems(old.text)) >= 0.7
        ):
            says = Says.HOLDS if cues.GOING_BACK.search(passage.before) else Says.WAVERS
            yield Sign(belief, says, passage.event, passage.outcome(), old=old)


def read_support(link: Link) -> Iterator[Sign]:
    belief, said = link.belief, link.statement
    own = topical(belief.text)
    shared = link.topics.total(own & said.stems)
    if shared < max(1, CONFIRMING * link.topics.total(own)) or said.event.error:
        return
    if bool(cues.NEGATION.search(belief.text)) != bool(cues.NEGATION.search(said.text)):
        return
    ended = (cues.CEASED, cues.ABOLISHED, cues.FORMERLY, cues.DISLIKING, cues.DONE, cues.INSTEAD)
    if any(cue.search(said.text) and not cue.search(belief.text) for cue in ended):
        return
    if link.passage.is_passing(said) or (
        cues.RULE.search(belief.text) and not link.passage.by_user
    ):
        return
    in_use = [value for value in said.values if role(said, value) is not Role.OLD]
    for value in belief.current:
        is_word = value.kind in (Kind.NAME, Kind.CODE) and stems(value.text) <= link.passage.stems
        if not is_word and not any(map(value.equals, in_use)):
            return
    if not cues.CHANGE.search(said.text) or own <= said.stems:
        yield Sign(belief, Says.CONFIRMS, said.event, (said.quote,))
