"""Subjects: the groups of notes that have a page, as they are kept from night to night."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pydantic import TypeAdapter

from consolidation.language import digest
from consolidation.memory.links import links
from consolidation.stages.wiki.files import title_of
from consolidation.stages.wiki.headings import HEADINGS
from consolidation.stages.wiki.passages import Library, Passage
from consolidation.stages.wiki.record import Record
from consolidation.stages.wiki.vocabulary import telling

OTHER = "Other notes"
"""The title of the page for notes that are like no others."""
LONGEST_SHOWN = 1200
"""Characters of a note that a model is shown."""


@dataclass
class Title:
    text: str
    needs: list[str]
    """Terms that the notes must still hold for it to be true."""
    worded: bool = False


@dataclass
class Subject:
    path: str = ""
    """Of its page. Chosen once, when the subject has its first title."""
    members: list[str] = field(default_factory=list)
    """Keys of passages and of corrected claims. One that has gone stays, for an undo."""
    titles: list[Title] = field(default_factory=list)
    """The first that the notes bear out is used."""
    topics: list[str] = field(default_factory=list)
    related: list[str] = field(default_factory=list)
    """Paths of the pages that were most like it when it was founded."""
    loose: bool = False
    """It gathers the notes that belong nowhere else."""
    overview: str = ""
    overview_of: list[str] = field(default_factory=list)
    """Hashes of the notes that it was worded from."""
    title: str = ""
    about: list[str] = field(default_factory=list)
    """The title and topics that hold for the notes whose hash is `named_for`."""
    named_for: str = ""
    seal: str = ""
    rendered_for: str = ""
    """The seal of the page, and a hash of all that it was rendered from."""

    def passages(self, library: Library) -> list[Passage]:
        return [library.passages[key] for key in self.members if key in library.passages]


SUBJECTS = TypeAdapter(list[Subject])
"""Reads and writes subjects as the store keeps them."""


def overview_sources(library: Library, record: Record, subject: Subject) -> list[str]:
    """The texts that an overview may be worded from."""
    notes = (note for passage in subject.passages(library) for note in passage.notes)
    said = (library.said(note)[:LONGEST_SHOWN] for note in notes if not record.doubts(note))
    return list(filter(None, said))


def has_true_overview(library: Library, record: Record, subject: Subject) -> bool:
    """Whether each text that its overview was worded from still stands."""
    sources = overview_sources(library, record, subject) if subject.overview else ()
    return set(subject.overview_of) <= {digest(text)[:8] for text in sources}


def held_terms(library: Library, passages: Sequence[Passage]) -> set[str]:
    notes = (note for passage in passages for note in passage.notes)
    return {t for note in notes for t in telling(f"{library.label(note)}\n{library.said(note)}")}


def taken_up(library: Library, known: Sequence[Subject], paths: Sequence[str]) -> Iterator[Subject]:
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
        title, held = title_of(page), held_terms(library, found)
        name = telling(PurePosixPath(path).stem)
        if found and (title in (OTHER, *HEADINGS) or held.issuperset(name)):
            placed.update(passage.key for passage in found)
            related = page.partition("\n## Related pages\n")[2].partition("\n## ")[0]
            yield Subject(
                path=path,
                members=[passage.key for passage in found],
                titles=[Title(title, [] if title in HEADINGS else telling(title))] if title else [],
                related=[link.target for link in links(related, path)],
                loose=title == OTHER,
            )


def _is_shown(library: Library, passage: Passage, shown: set[str]) -> bool:
    """A link names a file. Which of its sections the page shows is told by their words."""
    return passage.notes[0].is_file or any(
        shown.issuperset(terms[:40]) for n in passage.notes if (terms := telling(library.body(n)))
    )
