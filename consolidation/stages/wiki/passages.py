"""The notes as the wiki sees them: masked, and in passages that stay together on a page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import PurePosixPath

from consolidation.language import digest, literals, normal, terms
from consolidation.memory import Memory
from consolidation.memory.encoding import readable
from consolidation.memory.links import links
from consolidation.memory.notes import Note, Part
from consolidation.stages.wiki.vocabulary import names_something
from consolidation.transcripts.redaction import redact

LONGEST_SECTION, LONGEST_FILE = 80, 12
"""Notes. A longer section, or a longer file with no sections, is placed note by note."""


@dataclass(frozen=True)
class Passage:
    """A topic file, a section of a longer file, or one note under no telling heading."""

    key: str
    """Stays the same when a topic file or a section is edited."""
    notes: tuple[Note, ...]

    @property
    def bulk(self) -> float:
        """How many topic files it is worth on a page."""
        return max(1, len(self.notes) / 3)

    @property
    def path(self) -> str:
        return self.notes[0].path


class Library:
    """Reads only each note's own file, so that a change to the list changes no page."""

    def __init__(self, memory: Memory, secrets: Sequence[str]) -> None:
        self.memory, self.secrets = memory, secrets
        self.mask = cache(lambda text: redact(readable(text), secrets))
        self._lines = cache(lambda path: self.mask(memory.documents[path].text).split("\n"))

    @cached_property
    def notes(self) -> list[Note]:
        """Instruction files that were only discovered, such as the user's own, are not rendered."""
        discovered = set(self.memory.layout.discovered)
        return [note for note in self.memory.notes if note.path not in discovered]

    @cached_property
    def passages(self) -> dict[str, Passage]:
        """By key, in order of file and place."""
        sections = defaultdict(list)
        for note in self.notes:
            sections[note.path, note.headings].append(note)
        found, parts = [], Counter(path for path, _ in sections)
        for (path, headings), notes in sections.items():
            first, longest = notes[0], LONGEST_SECTION if parts[path] > 1 else LONGEST_FILE
            if not first.is_file and len(notes) <= longest and names_something(first.title):
                found.append(Passage(self.key_of(f"{path}#{normal(repr(headings))}"), tuple(notes)))
            else:
                found += [Passage(self.key_of(note.id), (note,)) for note in notes]
        merged: dict[str, Passage] = {}
        for passage in found:  # Headings that differ only in case share a key.
            earlier = merged[passage.key].notes if passage.key in merged else ()
            merged[passage.key] = Passage(passage.key, earlier + passage.notes)
        return merged

    def key_of(self, name: str) -> str:
        """The key of the passage that is the note with this id, alone.

        It stays the same when the note moves between the index and its overflow.
        """
        layout = self.memory.layout
        if layout.overflow and name.startswith(f"{layout.overflow}#"):
            name = f"{layout.index}{name.removeprefix(layout.overflow)}"
        return digest(name)[:12]

    def body(self, note: Note) -> str:
        """Masked within its file, since a secret may be known only by the lines around it."""
        text = self.memory.documents[note.path].text
        if self.mask(text) == text:
            return note.text
        first = text.count("\n", 0, note.start)
        return "\n".join(self._lines(note.path)[first : first + note.text.count("\n") + 1])

    def description(self, note: Note) -> str:
        """The description, if it says something that the body does not."""
        if all(claim.part is not Part.DESCRIPTION for claim in note.claims):
            return ""
        summary = note.description
        new = terms(summary) - terms(note.text)
        own = len(new) > 2 or not note.text or literals(summary) - literals(note.text)
        return self.mask(summary) if own else ""

    def said(self, note: Note) -> str:
        return f"{self.description(note)}\n{self.body(note)}".strip()

    def label(self, note: Note) -> str:
        """Its name or heading, without the type that hosts put ahead of a name."""
        title = self.mask(note.title)
        typed = note.type != "user" and PurePosixPath(note.path).name.startswith(f"{note.type}_")
        return title.removeprefix(f"{note.type} ") if typed else title

    def context(self, note: Note) -> tuple[str, ...]:
        """Its headings, without one that stands over the whole file."""
        notes = self.memory.documents[note.path].notes
        titled = len(note.headings) > 1 and notes[0].headings[:1] == notes[-1].headings[:1]
        return tuple(map(self.mask, note.headings[titled:]))

    def subject(self, note: Note) -> str:
        """A heading that many files have, such as `Purpose`, says less than the file's own."""
        if note.headings and self._files_with[note.title] > 2:
            return self.mask(note.headings[0])
        return self.label(note)

    @cached_property
    def _files_with(self) -> Counter[str]:
        return Counter(title for _, title in {(n.path, n.title) for n in self.notes})

    def table_head(self, note: Note) -> str:
        """For a note that is a table's row, the table's first two lines."""
        if note.is_file or "|" not in note.text or "\n" in note.text:
            return ""
        lines = self._lines(note.path)
        row = self.memory.documents[note.path].text.count("\n", 0, note.start)
        while row > 1 and "|" in lines[row := row - 1]:
            if re.fullmatch(r"[\s|:-]+", lines[row]):
                return f"{lines[row - 1]}\n{lines[row]}\n"
        return ""

    def linked(self, note: Note) -> Iterator[str]:
        """The other note files that it links to."""
        for link in links(note.text, note.path) if "[" in note.text else ():
            path = self._named.get(link.target.casefold()) if link.by_name else link.target
            if path and path != note.path and path in self.memory.documents:
                yield path

    @cached_property
    def _named(self) -> dict[str, str]:
        return {
            name.casefold(): note.path
            for note in self.notes
            for name in (PurePosixPath(note.path).stem, note.path.removesuffix(".md"), note.name)
        }
