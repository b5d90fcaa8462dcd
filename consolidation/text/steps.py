"""Tell a sequence of steps from a list of facts. A repeated step is no duplicate (rule 5)."""

import re
from collections.abc import Sequence
from itertools import groupby

from consolidation.text.tokens import words
from consolidation.text.wordlists import STOP_WORDS

_ANNOUNCES = re.compile(
    r"\b(?:steps?|procedure|sequence|runbook|playbook|recipe|routine|checklist|walkthrough"
    r"|timeline|itinerary|how to|in (?:this |that |the following )?order)\b",
    re.IGNORECASE,
)
_OPENING = re.compile(r"\s*(?:[-*+]|\d+[.)])?\s*(?:\[[ xX]\]\s*)?")
_ORDERED = re.compile(r"(?:then|next|first|finally|lastly|afterwards?|step \d)\b|\d\d?:\d\d", re.I)
_LABEL = re.compile(r"[^:`]{1,40}:\**\s")
_ABSOLUTE = frozenset({"always", "never"})
_RULE_WORDS = _ABSOLUTE | {"every", "whenever", "must", "should", "prefer", "avoid", "not", "no"}
_SUBJECTS = frozenset(
    "the a an this these all each our my his her their its i we he she they it user".split()  # noqa: SIM905
)
_VERBS = frozenset({"is", "are", "was", "were", "has", "have", "can", "will", "use", "keep"})
_OBJECTS = frozenset(
    "the a an it all both your that on off in out up down for to until".split()  # noqa: SIM905
)


def comparable_items(texts: Sequence[str], lead_in: str) -> list[list[int]]:
    """Return the sets of a list's items within which one may duplicate another, by position.

    Facts and rules are one set. Among steps, only absolute rules are. Where the words show
    neither, as in most languages, only neighbours with the same words are.
    """
    items, places = set(map(_item, texts)), range(len(texts))
    is_announced = bool(_ANNOUNCES.search(lead_in)) or len([*filter(_ORDERED.match, items)]) > 1
    if not is_announced and _are_mostly_facts(items):
        return [list(places)]
    if is_announced or (len(items) > 2 and 3 * sum(map(_is_action, items)) >= len(items)):
        return [[n for n in places if _ABSOLUTE.intersection(words(texts[n])[:1])]]
    return [list(run) for _, run in groupby(places, lambda n: words(texts[n]))]


def loses_a_step(source: str, merged: str) -> bool:
    """Whether steps that both texts have word for word come less often, or in another order."""
    ours, theirs = _items(source), _items(merged)
    if _are_mostly_facts(set(ours)) and not re.search(r"(?m)^\s*\d+[.)]\s", source):
        return False
    kept = [tuple(words(item)) for item in theirs]
    shared = set(kept).intersection(steps := [tuple(words(item)) for item in ours])
    rest = iter(kept)
    return not all(step in rest for step in steps if step in shared)


def _items(text: str) -> list[str]:
    return [_item(line) for line in re.findall(r"(?m)^[ \t]*(?:[-*+]|\d+[.)])[ \t].*", text)]


def _item(text: str) -> str:
    return _OPENING.sub("", text, count=1)


def _are_mostly_facts(items: set[str]) -> bool:
    return 2 * sum(map(_is_fact, items)) > len(items)


def _is_fact(item: str) -> bool:
    """Whether an item reads as a rule or a fact: a subject and its verb come before any object."""
    said = words(re.sub(r"`[^`]*`", "code", item))
    if not said or _RULE_WORDS.intersection(said) or said[0] in _SUBJECTS or _LABEL.match(item):
        return True
    for place, word in enumerate(said[:5]):
        following = said[place + 1 : place + 2]
        is_inflected = re.search(r"[^sui]s$", word) and following not in ([], ["again"])
        if word in _VERBS or (is_inflected and not STOP_WORDS.isdisjoint(said)):
            return True
        if word in STOP_WORDS:
            break
    return bool(re.fullmatch(r"[a-z]+[^sui]s", said[0])) and len(said) > 2


def _is_action(item: str) -> bool:
    """Whether an item opens with a word that is followed at once by an object or a command."""
    said = words(re.sub(r"`[^`]*`", "it", item))
    return bool(_OBJECTS.intersection(said[1:2])) and not _is_fact(item)
