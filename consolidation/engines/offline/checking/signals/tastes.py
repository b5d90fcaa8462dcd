"""The user no longer likes, or no longer dislikes, what a note says that they do."""

import re
from collections.abc import Iterator
from itertools import pairwise

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.beliefs import Belief
from consolidation.engines.offline.checking.links import Link
from consolidation.engines.offline.checking.signs import Says, Sign, level
from consolidation.engines.offline.checking.stems import STOP, all_stems, stems, topical

REASON = "Changed taste: the user said that they no longer feel this way."
_APPOSED = re.compile(r"(?:the|this)(?: [a-z]+){1,2}:? ([A-Z].*)")
_SAME_THING = re.compile(r"(?:love|like|adore|enjoy|hate|dislike) (?:it|them|him|her)\b")
_TURN = re.compile(
    r"[;!]\s|—|\s[-–]\s|\b(?:but|though|although|however|yet|and now)\b|, now\b|(?<=mind) and\b"
)


def read(link: Link) -> Iterator[Sign]:
    belief, said = link.belief, link.statement
    taste = belief.taste
    if not taste or not link.passage.by_user or link.passage.is_passing(said):
        return
    clauses = _TURN.split(said.text)
    thing = _thing(belief, taste.end())
    naming = [n for n, clause in enumerate(clauses) if _names(belief, thing, clause)]
    if not naming:
        return
    noted, clause = -1 if taste["against"] else 1, clauses[naming[-1]]
    rest = " ".join(clauses[naming[-1] + 1 :])
    feeling = _feeling(clause)
    if cues.FORMERLY.search(clause):
        if feeling == -noted:  # It tells of the time before the note.
            return
        over = not (cues.STILL.search(f"{clause} {rest}") and _feeling(rest) != -noted)
        over = over and not (_feeling(rest) == noted and _SAME_THING.search(rest))
        sure = feeling == noted and not cues.STILL.search(link.passage.text)
    elif cues.STRIKING.search(clause) or (cues.CHANGE_OF_MIND.search(clause) and not feeling):
        over = _feeling(rest) != noted
        sure = bool(cues.STRIKING.search(clause) or _feeling(rest))
    elif feeling:
        over = feeling != noted
        sure = bool(cues.SHIFT.search(said.text)) and not _is_limited(thing, clause)
    else:
        return
    own = bool(re.search(r"\b(?:i|my|me|im|ive)\b", said.text, re.IGNORECASE))
    if not over and own:
        yield Sign(belief, Says.CONFIRMS, said.event, (said.quote,))
    elif over and own:
        whole = belief.is_simple or topical(thing) <= said.stems
        sure = sure and whole and _is_users(belief.text[: taste.start()])
        yield Sign(belief, level(sure and link.passage.is_plain), said.event, (said.quote,), REASON)


def _is_limited(thing: str, clause: str) -> bool:
    """Whether the feeling is only about an occasion: "no jazz at breakfast"."""
    after = clause.casefold().partition(thing.casefold())[2].partition(",")[0]
    return bool(
        re.search(r"\b(?:at(?! all)|in|on|when|while|during|for|with|before|after) ", after)
    )


def _is_users(subject: str) -> bool:
    """ "I" is the user, who may not be the person that the note names."""
    return not topical(subject) - stems("customer strongly generally")


def _thing(belief: Belief, start: int) -> str:
    """What is liked, without its category: "Mary Roach" in "the author Mary Roach"."""
    thing = belief.text[start:].rstrip(". ")
    if named := _APPOSED.fullmatch(thing):
        return named[1]
    return cues.CATEGORY.split(thing.rpartition(": ")[2], maxsplit=1)[-1].strip() or thing


def _names(belief: Belief, thing: str, clause: str) -> bool:
    wanted = [stem for stem in all_stems(thing) if stem not in STOP]
    said = all_stems(clause)
    if thing.startswith("the ") and len(wanted) > 1 and wanted[0] not in said:
        wanted = wanted[1:]  # "the sport tennis"
    if not wanted or not set(wanted) <= set(said):
        return False
    # "Smooth jazz" is only a part of jazz.
    before = [word for word, stem in pairwise(said) if stem == wanted[0]]
    narrowed = set(before) & topical(cues.LIKING.sub("", cues.DISLIKING.sub("", clause)))
    return not narrowed - belief.stems or thing[0].isupper() or bool(cues.FORMERLY.search(clause))


def _feeling(clause: str) -> int:
    """1 for liking, -1 for disliking, 0 for neither."""
    found = cues.DISLIKING.search(clause) or cues.LIKING.search(clause)
    if not found:
        return 0
    feeling = -1 if found.re is cues.DISLIKING else 1
    own = clause[clause.rfind(",", 0, found.start()) + 1 :]
    negated = cues.NEGATION.search(own.partition(found[0])[0]) or cues.CEASED.search(own)
    return -feeling if negated else feeling
