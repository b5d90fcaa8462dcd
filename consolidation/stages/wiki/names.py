"""What a passage is about: the things that its claims name, and the phrases of its own name."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from consolidation.memory.things import ThingKind, things_in
from consolidation.stages.wiki.passages import MaskedNotes, Passage
from consolidation.stages.wiki.vocabulary import Terms, is_unspaced, phrases, telling
from consolidation.transcripts.redaction import MASK

LONGEST = 48
"""Characters of a title."""
_MOST_WORDS = 3


@dataclass(frozen=True)
class Name:
    text: str
    """As a title."""
    weight: float
    """How surely the passage is about it."""
    can_title: bool = True
    """A lone word from the middle of a heading, such as "plan", cannot name a page by itself."""


def names_of(library: MaskedNotes, passage: Passage) -> dict[Terms, Name]:
    found: dict[Terms, Name] = {}
    for name in (*_phrases(library, passage), *_things(library, passage)):
        key = telling(name.text)
        if key and len(name.text) <= LONGEST and MASK not in name.text:
            known = found.get(key, name)
            best = max(known, name, key=lambda name: name.weight)
            found[key] = Name(best.text, best.weight, known.can_title or name.can_title)
    return found


def _things(library: MaskedNotes, passage: Passage) -> Iterator[Name]:
    """A thing counts if the passage opens with it or comes back to it."""
    opening = things_in(library.opening(passage))
    texts = (library.mask(claim.text) for note in passage.notes for claim in note.body_claims)
    counts = Counter(thing for text in texts for thing in things_in(text))
    for thing in dict.fromkeys([*opening, *(t for t, count in counts.items() if count > 1)]):
        # A plain word in backticks, or a short acronym such as "PR", stands in all kinds of note.
        is_word = thing.kind is ThingKind.CODE and thing.name.isalpha() and thing.name.islower()
        is_short = thing.name.isupper() and len(thing.name) < 4
        if not is_word:
            yield Name(thing.name, 1.5 if thing in opening else 1, not is_short)


def _phrases(library: MaskedNotes, passage: Passage) -> Iterator[Name]:
    label = library.label(passage.notes[0])
    for place, run in enumerate(phrases(label)):
        for start in range(len(run)):
            for end in range(start + 1, min(start + _MOST_WORDS, len(run)) + 1):
                words = run[start:end]
                opens = place == start == 0 and (len(run[0]) > 3 or run[0].isupper() or not run[1:])
                can_title = len(words) > 1 or opens or is_unspaced(words[0])
                yield Name(_titled(words), 2, can_title)
    opening = list(phrases(library.opening(passage)))
    if not telling(label):  # Such as a table's row, or a line of a daily note.
        for place, run in enumerate(opening):
            if len(run) > 1 or is_unspaced(run[0]):
                yield Name(_titled(run[:2]), 1 if place else 1.5)
    if opening:  # At the start of a sentence, a name looks like any other word.
        yield Name(_titled(opening[0][:1]), 0.5, can_title=False)


def _titled(words: list[str]) -> str:
    title = " ".join(words)
    return title[0].upper() + title[1:] if words[0].islower() else title
