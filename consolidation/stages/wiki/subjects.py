"""Group passages into subjects, each of which gets a page.

A passage has a few names: the things that it mentions, and the phrases of its heading. Passages
that share a name form a subject. A passage that has a subject keeps it, so pages are stable.
Subjects are never regrouped as a whole, since that would move files that others link to.
"""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pydantic import TypeAdapter

from consolidation.memory.things import ThingKind, things_in
from consolidation.stages.wiki.files import title_of
from consolidation.stages.wiki.passages import MaskedNotes, WikiPassage
from consolidation.text.markdown import links, without_targets
from consolidation.text.tokens import Terms, has_phrase, is_unspaced, key_phrases, key_terms
from consolidation.transcripts.redaction import MASK

LONGEST_TITLE = 48
MOST_WORDS = 3
"""The longest phrase of a heading that counts as a name."""
BROAD = 30
"""A name that more passages share gets only those that no narrower name takes."""


@dataclass
class WikiSubject:
    """The passages of one page. The store keeps these fields from night to night."""

    path: str = ""
    """The page's file. It stays the same when the title changes."""
    members: list[str] = field(default_factory=list)
    """The keys of its passages. That of a deleted one stays, in case of an undo."""
    name: str = ""
    """What its notes are about, in their own words. A new note with this name joins it."""
    title: str = ""
    """The name, unless a model wrote a better title."""
    needs: list[str] = field(default_factory=list)
    """The terms that the notes must still hold for the title to be true."""
    worded: bool = False
    """Whether a model wrote the title."""

    def rename(self, name: str) -> None:
        """Use this name, also as the title."""
        self.name, self.title, self.needs, self.worded = name, name, list(key_terms(name)), False

    def passages(self, notes: MaskedNotes) -> list[WikiPassage]:
        return [notes.passages[key] for key in self.members if key in notes.passages]

    def has_page(self, notes: MaskedNotes) -> bool:
        """Whether it spans several files, or has a page already, to which something may link."""
        files = {passage.path for passage in self.passages(notes)}
        return len(files) > (0 if self.path in notes.memory.pages else 1)

    def note_terms(self, notes: MaskedNotes) -> Iterator[Terms]:
        for note in (note for passage in self.passages(notes) for note in passage.notes):
            yield key_terms(f"{notes.label(note)}\n{notes.full_text(note)}")

    def mentions(self, notes: MaskedNotes, terms: Iterable[str]) -> bool:
        """Whether each of the terms is in one of its notes. The first few notes usually tell."""
        missing = set(terms)
        for held in self.note_terms(notes):
            if not (missing := {term for term in missing if not has_phrase(held, (term,))}):
                break
        return not missing


SUBJECTS = TypeAdapter(list[WikiSubject])
"""Reads and writes subjects as the store keeps them."""


@dataclass(frozen=True)
class SubjectName:
    """A name for what a passage is about."""

    text: str
    weight: float
    """How sure it is that the passage is about this."""
    can_be_title: bool = True
    """A lone word from the middle of a heading, such as "plan", cannot name a page by itself."""


_Holders = dict[str, SubjectName]
"""The passages that have one name, by key, each with its own spelling and weight."""


def unplaced(notes: MaskedNotes, subjects: Iterable[WikiSubject]) -> list[WikiPassage]:
    placed = {key for subject in subjects for key in subject.members}
    return [passage for passage in notes.passages.values() if passage.key not in placed]


def recover_subject(
    notes: MaskedNotes, known: Iterable[WikiSubject], path: str
) -> WikiSubject | None:
    """Rebuild the subject of a page that the store does not know, as on another machine."""
    page = notes.memory.pages[path]
    current = re.split(r"^## (?:What changed|Sessions|Related)", page, flags=re.MULTILINE)[0]
    shown = set(key_terms(without_targets(current)))
    targets = list(dict.fromkeys(link.target for link in links(current, path)))

    def is_shown(passage: WikiPassage) -> bool:
        """A link names only the file, so a section of it is recognised by its words."""
        starts = (key_terms(notes.body(note))[:40] for note in passage.notes)
        return passage.notes[0].is_file or any(s and shown.issuperset(s) for s in starts)

    found = [p for p in unplaced(notes, known) if p.path in targets and is_shown(p)]
    found.sort(key=lambda passage: targets.index(passage.path))
    subject = WikiSubject(path, [passage.key for passage in found], title=title_of(page))
    name = key_terms(PurePosixPath(path).stem)
    return subject if name and subject.mentions(notes, name) else None


def group(notes: MaskedNotes, subjects: list[WikiSubject]) -> None:
    """Add each unplaced passage to a subject that it names, and make new subjects of the rest."""
    by_name = {key_terms(subject.name): subject for subject in reversed(subjects)}
    holders: dict[Terms, _Holders] = defaultdict(dict)
    for passage in unplaced(notes, subjects):
        names = _names(notes, passage)
        if known := [terms for terms in names if terms in by_name]:
            subject = by_name[max(known, key=lambda terms: (names[terms].weight, len(terms)))]
            if not subject.passages(notes):  # Its title was written for notes that are gone.
                subject.rename(subject.name)
            subject.members.append(passage.key)
        else:
            for terms, name in names.items():
                holders[terms][passage.key] = name
    subjects += _new_subjects(notes, holders)


def shared_names(notes: MaskedNotes, passages: Iterable[WikiPassage]) -> Iterator[str]:
    """Yield names for passages that belong together already, the best first."""
    holders: dict[Terms, _Holders] = defaultdict(dict)
    for passage in passages:
        for terms, name in _names(notes, passage).items():
            holders[terms][passage.key] = name
    for terms in sorted(holders, key=lambda terms: _priority(terms, holders[terms])):
        if title := _title(holders[terms].values()):
            yield title


def _new_subjects(notes: MaskedNotes, holders: dict[Terms, _Holders]) -> Iterator[WikiSubject]:
    """Let the best name take all its passages, then the best of what is left, and so on."""
    fewest_files = max(2, round(len(notes.passages) ** 0.5 / 5))
    queue = sorted((_priority(terms, members), terms) for terms, members in holders.items())
    taken: set[str] = set()
    while queue:
        priority, terms = heapq.heappop(queue)
        members = {key: name for key, name in holders[terms].items() if key not in taken}
        title = _title(members.values())
        if not title or len({notes.passages[key].path for key in members}) < fewest_files:
            continue
        if priority != _priority(terms, members):
            heapq.heappush(queue, (_priority(terms, members), terms))
            continue
        taken.update(members)
        yield WikiSubject(members=list(members), name=title, title=title, needs=list(terms))


def _priority(terms: Terms, members: _Holders) -> tuple[bool, float]:
    """Return a sort key for a name, best first. A name of several words says more than one."""
    weight = sum(name.weight for name in members.values())
    return len(members) > BROAD, -weight * (1.6 if len(terms) > 1 else 1)


def _title(names: Collection[SubjectName]) -> str:
    """Choose a spelling of a name: a heading's, and then an acronym or a plural. "" if none do."""
    if not any(name.can_be_title for name in names):
        return ""
    return max(names, key=lambda n: (n.weight, n.text[1:2].isupper(), n.text.endswith("s"))).text


def _names(notes: MaskedNotes, passage: WikiPassage) -> dict[Terms, SubjectName]:
    first = passage.notes[0]
    starts = dict.fromkeys([first.gist, *(claim.text for claim in first.body_claims[:1])])
    opening = notes.mask("\n\n".join(starts))
    claims = [notes.mask(claim.text) for note in passage.notes for claim in note.body_claims]
    found: dict[Terms, SubjectName] = {}
    for name in (*_phrase_names(notes.label(first), opening), *_thing_names(opening, claims)):
        terms = key_terms(name.text)
        if terms and len(name.text) <= LONGEST_TITLE and MASK not in name.text:
            known = found.get(terms, name)
            best = max(known, name, key=lambda name: name.weight)
            can_be_title = known.can_be_title or name.can_be_title
            found[terms] = SubjectName(best.text, best.weight, can_be_title)
    return found


def _phrase_names(heading: str, opening: str) -> Iterator[SubjectName]:
    """Yield the phrases of a passage's heading. If it has none, those of its opening serve."""
    for place, phrase in enumerate(key_phrases(heading)):
        is_distinct = len(phrase[0]) > 3 or phrase[0].isupper() or len(phrase) == 1
        for start in range(len(phrase)):
            for end in range(start + 1, min(start + MOST_WORDS, len(phrase)) + 1):
                words, leads = phrase[start:end], place == start == 0 and is_distinct
                can_be_title = len(words) > 1 or leads or is_unspaced(words[0])
                yield SubjectName(_titled(words), 2, can_be_title)
    phrases = list(key_phrases(opening))
    if not key_terms(heading):  # Such as a table's row, or a line of a daily note.
        for place, phrase in enumerate(phrases):
            if len(phrase) > 1 or is_unspaced(phrase[0]):
                yield SubjectName(_titled(phrase[:2]), 1 if place else 1.5)
    if phrases:  # At the start of a sentence, a proper name looks like any other word.
        yield SubjectName(_titled(phrases[0][:1]), 0.5, can_be_title=False)


def _thing_names(opening: str, claims: Sequence[str]) -> Iterator[SubjectName]:
    """Yield the files, code and proper names that a passage opens with or comes back to."""
    leading = things_in(opening)
    counts = Counter(thing for claim in claims for thing in things_in(claim))
    for thing in dict.fromkeys([*leading, *(thing for thing in counts if counts[thing] > 1)]):
        # A plain word in backticks, or a short acronym such as "PR", stands in all kinds of note.
        is_word = thing.kind is ThingKind.CODE and thing.name.isalpha() and thing.name.islower()
        is_short = thing.name.isupper() and len(thing.name) < 4
        if not is_word:
            yield SubjectName(thing.name, 1.5 if thing in leading else 1, not is_short)


def _titled(words: list[str]) -> str:
    title = " ".join(words)
    return title[0].upper() + title[1:] if words[0].islower() else title
