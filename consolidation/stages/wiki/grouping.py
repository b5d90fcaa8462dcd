"""Gather the passages that are about one thing. A passage that has a subject keeps it."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from consolidation.stages.wiki.names import Name, names_of
from consolidation.stages.wiki.passages import MaskedNotes, Passage
from consolidation.stages.wiki.subjects import Subject
from consolidation.stages.wiki.vocabulary import Terms, telling

_MOST_TERMS = 2
LARGE = 30
"""A name that more passages share gets only those that no narrower name takes."""


def group(library: MaskedNotes, subjects: list[Subject]) -> None:
    """Add each free passage to a subject that it names, and found subjects for the rest."""
    placed = {key for subject in subjects for key in subject.members}
    named = {telling(subject.name): subject for subject in reversed(subjects)}
    free = []
    for passage in (p for p in library.passages.values() if p.key not in placed):
        names = names_of(library, passage)
        if known := [key for key in names if key in named]:
            best = max(known, key=lambda key: (names[key].weight, len(key)))
            if not (subject := named[best]).passages(library):
                subject.title, subject.needs, subject.worded = subject.name, list(best), False
            subject.members.append(passage.key)
        else:
            free.append((passage, names))
    least = max(2, round(len(library.passages) ** 0.5 / 5))
    subjects += _found(library, free, least)


def shared_names(library: MaskedNotes, passages: Iterable[Passage]) -> Iterator[str]:
    """Names for passages that belong together already, the best first."""
    holders = _holders((passage, names_of(library, passage)) for passage in passages)
    for key in sorted(holders, key=lambda key: _rank(key, holders[key])):
        if title := _title(holders[key].values()):
            yield title


def _holders(
    named: Iterable[tuple[Passage, dict[Terms, Name]]],
) -> dict[Terms, dict[str, Name]]:
    """For each name, the keys of the passages that have it."""
    found: dict[Terms, dict[str, Name]] = defaultdict(dict)
    for passage, names in named:
        for key, name in names.items():
            found[key][passage.key] = name
    return found


def _found(
    library: MaskedNotes, free: list[tuple[Passage, dict[Terms, Name]]], least: int
) -> Iterator[Subject]:
    holders, taken = _holders(free), set[str]()
    queue = sorted((_rank(key, members), key) for key, members in holders.items())
    while queue:
        rank, key = heapq.heappop(queue)
        members = {member: name for member, name in holders[key].items() if member not in taken}
        title = _title(members.values())
        if not title or len({library.passages[member].path for member in members}) < least:
            continue
        if rank != _rank(key, members):
            heapq.heappush(queue, (_rank(key, members), key))
            continue
        taken.update(members)
        yield Subject(members=list(members), name=title, title=title, needs=list(key))


def _rank(key: Terms, members: dict[str, Name]) -> tuple[bool, float]:
    """The lowest is the best. A name of several words says more than one of them does."""
    weight = sum(name.weight for name in members.values())
    return len(members) > LARGE, -weight * (0.4 + 0.6 * min(len(key), _MOST_TERMS))


def _title(names: Collection[Name]) -> str:
    """The spelling of a heading if there is one, and of those an acronym or a plural."""
    if not any(name.can_title for name in names):
        return ""
    return max(names, key=lambda n: (n.weight, n.text[1:2].isupper(), n.text.endswith("s"))).text
