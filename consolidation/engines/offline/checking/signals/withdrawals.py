"""The user takes a claim back."""

from collections.abc import Iterator

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.links import Link
from consolidation.engines.offline.checking.signals.roles import Role, role
from consolidation.engines.offline.checking.signs import Sign, level
from consolidation.engines.offline.checking.stems import absent, stems, topical
from consolidation.engines.offline.checking.values import Kind

WITHDRAWN = "Withdrawn: the user said that this no longer applies."


def read(link: Link) -> Iterator[Sign]:
    belief, said, passage = link.belief, link.statement, link.passage
    if not passage.by_user or not link.is_closest or link.strength < 1.2 or not said.may_change:
        return
    if link.lead < 1 or belief.is_history or not link.is_direct or passage.is_passing(said):
        return
    clause = ending_clause(link)
    if _keeps_it(link, clause) or not (link.is_named or link.strength >= 2.5):
        return
    if clause:
        yield Sign(belief, level(_is_whole(link, clause)), said.event, (said.quote,), WITHDRAWN)


def _keeps_it(link: Link, ending: str) -> bool:
    """Whether the turn uses the claim's own value, or adds to it."""
    own = [value for value in link.belief.current if value.kind not in (Kind.NAME, Kind.CODE)]
    return bool(cues.ADDING.search(link.statement.text[8:])) or any(
        role(said, value) is not Role.OLD
        for said in link.passage.statements
        for value in said.values
        if any(map(value.equals, own)) and value.text not in ending
    )


def ending_clause(link: Link) -> str:
    """The clause that ends the claim, if any does."""
    for clause in cues.CLAUSE_BREAK.split(link.statement.text):
        is_on_topic = topical(clause) & link.belief.topic.stems or link.strength >= 2
        if is_on_topic and _ends(clause, is_ban=link.belief.is_negative):
            return clause
    return ""


def _ends(clause: str, *, is_ban: bool) -> bool:
    """ "Stop doing it" ends a habit, but only repeats a ban."""
    denied = cues.NEGATION.search(cues.RULE_NAME.split(clause)[-1])
    if is_ban:
        lifted = cues.ABOLISHED.search(clause) and cues.RULE_NAME.search(clause)
        allowed = cues.ALLOWED.search(clause) and cues.CHANGE.search(clause)
        return bool(lifted or allowed) and not denied
    return bool((cues.ABOLISHED.search(clause) and not denied) or cues.CEASED.search(clause))


def _is_whole(link: Link, clause: str) -> bool:
    """Whether the clause ends all that the claim says, and speaks of nothing else."""
    belief, topics = link.belief, link.topics
    if not belief.is_simple or not link.passage.is_plain or link.lead <= 1.2:
        return False
    is_theirs = clause.strip().lower().startswith("they ") and belief.text.startswith("We ")
    if is_theirs or cues.PARTLY.search(link.statement.text):
        return False
    named = topical(
        cues.RULE_NAME.sub("", cues.CEASED_WORDS.sub("", cues.ABOLISHED.sub("", clause)))
    )
    if absent(named, belief.topic.stems) or not named & belief.stems:
        return False
    own = topical(belief.text)
    if cues.RULE_NAME.search(clause) and cues.RULE.search(belief.text):
        return topics.total(own & link.heard) >= 0.5 * topics.total(own)
    values_named = all(stems(value.text) <= link.statement.stems for value in belief.values)
    return values_named and topics.total(own & named) >= 0.7 * topics.total(own)
