"""Rule 1 for a subject, relation and value: together they are a stretch of the claim itself."""

import re
from collections.abc import Iterator
from itertools import product

from consolidation.text.phrases import phrase_pattern
from consolidation.text.sentences import VALUE_END
from consolidation.text.tokens import tokens, words
from consolidation.text.wordlists import ARTICLES, NEGATIONS, STOP_WORDS
from consolidation.verify.findings import Triple
from consolidation.verify.refusals import Refused

Span = tuple[int, int]

_ASIDE = re.compile(r"\([^()]*\)")
_MOST_PLACES = 6


def locate(claim: str, triple: Triple) -> tuple[Span, Span, Span]:
    """Return where the three parts stand in the claim. Raises `Refused` unless it says that."""
    is_name = "`" in triple.subject or (len(triple.subject) > 1 and triple.subject.isupper())
    if STOP_WORDS.issuperset(words(triple.subject)) and not is_name:  # "US" is one.
        raise Refused("its subject names nothing")
    if not words(triple.value):
        raise Refused("it has no value")
    parts = [triple.subject, triple.relation, triple.value]
    places = [list(_places(claim, part))[:_MOST_PLACES] for part in parts if words(part)]
    if not all(places):
        raise Refused("it is not in the claim's own words")
    for subject, *middle, value in product(*places):
        spans = subject, middle[0] if middle else (subject[1], subject[1]), value
        if _are_joined(claim, *spans) and not _drops_negation(claim, spans):
            return spans
    raise Refused("the claim does not join those words so, or negates them")


def _places(claim: str, part: str) -> Iterator[Span]:
    """Yield where a part stands, but not within a token. It may lack backticks and emphasis."""
    inside = {at for token in tokens(claim) for at in range(token.start() + 1, token.end())}
    kept = [at for at, char in enumerate(claim) if char not in "`*"]
    bare = "".join(claim[at] for at in kept)
    for found in phrase_pattern(re.sub(r"[`*]", "", part).strip().rstrip(".")).finditer(bare):
        start, end = kept[found.start()], kept[found.end() - 1] + 1
        if inside.isdisjoint((start, end)):
            yield _with_whole_code(claim, start, end)


def _with_whole_code(claim: str, start: int, end: int) -> Span:
    """Widen a span to the backticks, and any wildcards, of code that it begins or ends in."""
    if claim.count("`", 0, start) % 2:
        start = claim.rfind("`", 0, start) if not words(claim[:start].rpartition("`")[2]) else start
    if claim.count("`", 0, end) % 2 and "`" in claim[end:]:
        end = claim.find("`", end) + 1 if not words(claim[end:].partition("`")[0]) else end
    return start, end


def _are_joined(claim: str, subject: Span, relation: Span, value: Span) -> bool:
    """Whether only articles part them. A relation after "and" shares the first one's subject."""
    if subject[1] > relation[0] or relation[1] > value[0]:
        return False
    between = words(_ASIDE.sub("", claim[subject[1] : relation[0]]))
    is_shared = between[-1:] == ["and"] and ";" not in claim[subject[1] : relation[0]]
    before_value = words(claim[relation[1] : value[0]])
    return (is_shared or ARTICLES.issuperset(between)) and ARTICLES.issuperset(before_value)


def _drops_negation(claim: str, spans: tuple[Span, Span, Span]) -> bool:
    """Whether a negation stands before the relation, or in the rest of the value's clause."""
    subject, relation, value = spans
    after = VALUE_END.split(claim[value[1] :])[0]
    around = f"{claim[: subject[0]]} {claim[subject[1] : relation[0]]} {after}"
    return not NEGATIONS.isdisjoint(words(around))
