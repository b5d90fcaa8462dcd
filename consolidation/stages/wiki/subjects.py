"""Subjects: the groups of notes that have a page, as they are kept from night to night."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pydantic import TypeAdapter

from consolidation.memory.links import links
from consolidation.stages.wiki.files import title_of
from consolidation.stages.wiki.passages import MaskedNotes, Passage
from consolidation.stages.wiki.vocabulary import Terms, holds, telling


@dataclass
class Subject:
    path: str = ""
    """Of its page. Chosen once, when the subject has its first title."""
    members: list[str] = field(default_factory=list)
    """Keys of passages. One that has gone stays, for an undo."""
    name: str = ""
    """What its notes are about, in their words. A new note with this name joins it."""
    title: str = ""
    """The name, unless a model worded a better one."""
    needs: list[str] = field(default_factory=list)
    """Terms that the notes must still hold for the title to be true."""
    worded: bool = False
    seal: str = ""
    rendered_for: str = ""
    """The seal of the page, and a hash of all that it was rendered from."""

    def passages(self, library: MaskedNotes) -> list[Passage]:
        return [library.passages[key] for key in self.members if key in library.passages]

    def has_page(self, library: MaskedNotes) -> bool:
        """A page on one file would only repeat it. One that exists stays, as it may be linked."""
        files = {passage.path for passage in self.passages(library)}
        return len(files) > (0 if self.path in library.memory.pages else 1)


SUBJECTS = TypeAdapter(list[Subject])
"""Reads and writes subjects as the store keeps them."""


def held_terms(library: MaskedNotes, passages: Sequence[Passage]) -> Terms:
    notes = (note for passage in passages for note in passage.notes)
    return telling("\n".join(f"{library.label(note)}\n{library.said(note)}" for note in notes))


def holds_each(held: Terms, needs: Sequence[str]) -> bool:
    return all(holds(held, (term,)) for term in needs)


def taken_up(
    library: MaskedNotes, known: Sequence[Subject], paths: Sequence[str]
) -> Iterator[Subject]:
    """The subjects of pages that the store does not know, as after a move to another machine."""
    placed = {key for subject in known for key in subject.members}
    free = defaultdict(list)
    for passage in library.passages.values() if paths else ():
        if passage.key not in placed:
            free[passage.path].append(passage)
    for path in paths:
        page = library.memory.pages[path]
        facts = re.split(r"^## (?:What changed|Sessions|Related)", page, flags=re.MULTILINE)[0]
        shown = set(telling(re.sub(r"\]\([^()\s]*\)", "", facts)))
        targets = dict.fromkeys(link.target for link in links(facts, path))
        found = [
            passage
            for target in targets
            for passage in free.get(target, ())
            if passage.key not in placed and _is_shown(library, passage, shown)
        ]
        name = telling(PurePosixPath(path).stem)
        if found and name and holds_each(held_terms(library, found), name):
            placed.update(passage.key for passage in found)
            yield Subject(path, [passage.key for passage in found], title=title_of(page))


def _is_shown(library: MaskedNotes, passage: Passage, shown: set[str]) -> bool:
    """A link names a file. Which of its sections the page shows is told by their words."""
    return passage.notes[0].is_file or any(
        shown.issuperset(terms[:40]) for n in passage.notes if (terms := telling(library.body(n)))
    )
