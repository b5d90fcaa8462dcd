"""The notes as the wiki sees them: masked, and in passages that stay together on a page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from itertools import groupby
from pathlib import PurePosixPath

from consolidation.memory import Memory
from consolidation.memory.encoding import readable
from consolidation.memory.layout import Host
from consolidation.memory.links import links
from consolidation.memory.notes import Note
from consolidation.stages.wiki.vocabulary import Terms, telling
from consolidation.text.words import digest, normal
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
    def path(self) -> str:
        return self.notes[0].path


@dataclass(frozen=True)
class LoadedSection:
    """A part of a file that every session has read already."""

    path: str
    heading: str
    terms: Terms
    """Of the heading."""
    text: str


@lru_cache(maxsize=20_000)
def _masked(secrets: tuple[str, ...], text: str) -> str:
    """Kept between libraries, since each decision renders a page from two of them."""
    return redact(readable(text), secrets)


class MaskedNotes:
    """Reads only each note's own file, so that a change to the list's links changes no page."""

    def __init__(self, memory: Memory, secrets: Sequence[str]) -> None:
        self.memory, self.secrets = memory, secrets
        self.mask = partial(_masked, tuple(secrets))
        self._lines = cache(lambda path: self.mask(memory.documents[path].text).split("\n"))

    def is_loaded(self, path: str) -> bool:
        """Whether the host puts the file into a session unasked, or it is the rest of the list."""
        layout = self.memory.layout
        return (
            path in (layout.index, layout.overflow)
            or layout.is_instructions(path)
            or layout.host in (Host.CLINE, Host.HERMES)
            or (layout.host is Host.FILE and path in layout.named)
            or (layout.host is Host.OPENCLAW and path.lower() == "user.md")
            or (layout.host is Host.LETTA and path.startswith("system/"))
        )

    @cached_property
    def files(self) -> dict[str, None]:
        """The note files that are not loaded."""
        paths = dict.fromkeys(note.path for note in self.memory.notes)
        return dict.fromkeys(path for path in paths if not self.is_loaded(path))

    @cached_property
    def notes(self) -> list[Note]:
        """Those that a page may show."""
        return [note for note in self.memory.notes if note.path in self.files]

    @cached_property
    def loaded(self) -> list[LoadedSection]:
        """What the list's overflow holds counts as the list's, so that a move changes no page."""
        layout, texts = self.memory.layout, defaultdict(list)
        for note in self.memory.notes:
            if note.path not in self.files and note.path not in layout.shared:
                path = layout.index if note.path == layout.overflow else note.path
                is_title = path == layout.index and len(note.headings) < 2
                texts[path, "" if is_title else self.label(note)].append(note.text)
        return [
            LoadedSection(path, heading, telling(heading), "\n".join(parts))
            for (path, heading), parts in texts.items()
            if path and path in self.memory.documents
        ]

    @cached_property
    def passages(self) -> dict[str, Passage]:
        """By key, in order of file and place."""
        sections = defaultdict(list)
        for note in self.notes:
            sections[note.path, note.headings].append(note)
        found, parts = [], Counter(path for path, _ in sections)
        for (path, headings), notes in sections.items():
            first, longest = notes[0], LONGEST_SECTION if parts[path] > 1 else LONGEST_FILE
            if not first.is_file and len(notes) <= longest and telling(first.title):
                found.append(Passage(self.key_of(f"{path}#{normal(repr(headings))}"), tuple(notes)))
            else:
                found += [Passage(self.key_of(note.id), (note,)) for note in notes]
        merged: dict[str, Passage] = {}
        for passage in found:  # Headings that differ only in case share a key.
            earlier = merged[passage.key].notes if passage.key in merged else ()
            merged[passage.key] = Passage(passage.key, earlier + passage.notes)
        return merged

    @staticmethod
    def key_of(name: str) -> str:
        """The key of the passage that is the note with this id, alone."""
        return digest(name)[:12]

    def body(self, note: Note) -> str:
        """Masked within its file, since a secret may be known only by the lines around it."""
        text = self.memory.documents[note.path].text
        if self.mask(text) == text:
            return note.text
        first = text.count("\n", 0, note.start)
        return "\n".join(self._lines(note.path)[first : first + note.text.count("\n") + 1])

    def said(self, note: Note) -> str:
        return f"{self.mask(note.description)}\n{self.body(note)}".strip()

    def opening(self, passage: Passage) -> str:
        """Its description, and its first claim."""
        note = passage.notes[0]
        first = (claim.text for claim in note.body_claims[:1])
        return self.mask("\n\n".join(dict.fromkeys([note.gist, *first])))

    def markdown(self, notes: Sequence[Note]) -> str:
        """Neighbouring notes as one text. A run of a table's rows is only that table's head."""
        parts = (self._table_head(n) or self.body(n) or self.mask(n.description) for n in notes)
        return "\n\n".join(part for part, _ in groupby(parts))

    def file_label(self, path: str) -> str:
        notes = self.memory.documents[path].notes
        if notes and notes[0].is_file:
            return self.label(notes[0])
        return self.mask(PurePosixPath(path).name)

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

    def _table_head(self, note: Note) -> str:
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
