"""Find the facts of different notes that may contradict each other. Only a check decides."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

from consolidation.stages.facts.timeline import Fact
from consolidation.text.words import FRAMING, NEGATIONS, literals, terms, words
from consolidation.verify.findings import Triple

MOST_VALUES = 4
"""A relation with more values than this is one that has many, such as "contains"."""
LONGEST_VALUE = 8
"""Words. A longer one is a description, and two of those differ without contradicting."""


def nominated(facts: Iterable[Fact]) -> list[tuple[Fact, Fact]]:
    """Pairs with one subject and different values, the older fact first."""
    by_subject = defaultdict(list)
    for fact in facts:
        for triple in fact.triples:
            if subject := frozenset(terms(triple.subject)):
                by_subject[subject, _relation(triple)].append((fact, triple))
    pairs = (pair for group in by_subject.values() for pair in _differing(group))
    return list({(older.claim, newer.claim): (older, newer) for older, newer in pairs}.values())


def _relation(triple: Triple) -> frozenset[str]:
    """What is asked of the subject. For a number that is its unit, whatever the verb: "port"."""
    value = terms(triple.value)
    unit = {term for term in value if not any(map(str.isdigit, term))}
    has_unit = unit != value and len(unit) == 1 and len(literals(triple.value)) == 1
    return frozenset(unit if has_unit else terms(triple.relation) - NEGATIONS - FRAMING)


def _differing(group: list[tuple[Fact, Triple]]) -> Iterator[tuple[Fact, Fact]]:
    """Of several copies of one value, the first stands for all."""
    distinct: dict[tuple[frozenset[str], bool], Fact] = {}
    for fact, triple in group:
        if len(words(triple.value)) <= LONGEST_VALUE:
            is_negated = not NEGATIONS.isdisjoint(words(f"{triple.relation} {triple.value}"))
            value = terms(triple.value) - NEGATIONS or set(words(triple.value))
            distinct.setdefault((frozenset(value), is_negated), fact)
    if len(distinct) > MOST_VALUES:
        return
    for ((ours, we_deny), a), ((theirs, they_deny), b) in combinations(distinct.items(), 2):
        agree = ours <= theirs or theirs <= ours
        if a.note != b.note and (agree if we_deny != they_deny else not (agree or we_deny)):
            yield (b, a) if a.since and b.since and b.since < a.since else (a, b)
