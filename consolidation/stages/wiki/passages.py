"""The notes as the wiki sees them: with secrets masked, and in passages that stay together."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from itertools import groupby
from pathlib import PurePosixPath

from consolidation.memory import Memory
from consolidation.memory.hosts.layout import Host
from consolidation.memory.notes import Note
from consolidation.stages.promote.injected_list import needs_no_line
from consolidation.text.hashing import digest, normal
from consolidation.text.markdown import links
from consolidation.text.tokens import key_terms
from consolidation.transcripts.redaction import redact

LONGEST_SECTION, LONGEST_FILE = 80, 12
"""A section, or a file without sections, that has more notes than this is placed note by note."""


@dataclass(slots=True)
class WikiPassage:
    """A topic file, a section of a longer file, or one note whose heading names no subject."""

    key: str
    """Stays the same when a topic file or a section is edited."""
    path: str
    notes: list[Note]


def passage_key(name: str) -> str:
    """Return the key of a passage, given its one note's id or its section's name."""
    return digest(name)[:12]


@lru_cache(maxsize=20_000)  # Each decision on review renders its pages twice.
def _masked(secrets: tuple[str, ...], text: str) -> str:
    return redact(text, secrets)


class MaskedNotes:
    """A memory's notes, with the texts that a page may show of them.

    All of these come from a note's own file, so that a change to the list changes no page.
    """

    def __init__(self, memory: Memory, secrets: Sequence[str]) -> None:
        self.memory, self.secrets = memory, secrets
        self.mask = partial(_masked, tuple(secrets))
        self._lines = cache(lambda path: self.mask(memory.documents[path].text).split("\n"))
        paths = dict.fromkeys(note.path for note in memory.notes)
        self.files = dict.fromkeys(path for path in paths if not self.is_loaded(path))
        """The note files that pages show, in order. Files that sessions load are only linked."""

    def is_loaded(self, path: str) -> bool:
        """Whether the host puts the file into every session, or it is the rest of the list."""
        layout = self.memory.layout
        return (
            needs_no_line(layout, path)
            or layout.host in (Host.CLINE, Host.HERMES)
            or (layout.host is Host.FILE and path in layout.named)
        )

    @cached_property
    def passages(self) -> dict[str, WikiPassage]:
        """The passages by key, in order of file and place."""
        sections = defaultdict(list)
        for note in self.memory.notes:
            if note.path in self.files:
                sections[note.path, note.headings].append(note)
        found: dict[str, WikiPassage] = {}
        counts = Counter(path for path, _ in sections)
        for (path, headings), notes in sections.items():
            first, longest = notes[0], LONGEST_SECTION if counts[path] > 1 else LONGEST_FILE
            is_whole = not first.is_file and len(notes) <= longest and key_terms(first.title)
            for note in notes:  # Sections whose headings differ only in case are one passage.
                key = passage_key(f"{path}#{normal(repr(headings))}" if is_whole else note.id)
                found.setdefault(key, WikiPassage(key, path, [])).notes.append(note)
        return found

    def body(self, note: Note) -> str:
        """Return the note's text, masked within its file, as nearby lines may reveal a secret."""
        text = self.memory.documents[note.path].text
        if self.mask(text) == text:
            return note.text
        first = text.count("\n", 0, note.start)
        return "\n".join(self._lines(note.path)[first : first + note.text.count("\n") + 1])

    def full_text(self, note: Note) -> str:
        return f"{self.mask(note.description)}\n{self.body(note)}".strip()

    def markdown(self, notes: Sequence[Note]) -> str:
        """Return neighbouring notes as one text. A table's rows give way to its header."""
        parts = (self._table_header(n) or self.body(n) or self.mask(n.description) for n in notes)
        return "\n\n".join(part for part, _ in groupby(parts))

    def label(self, note: Note) -> str:
        """Return the note's name or heading, without the type that hosts put ahead of a name."""
        title = self.mask(note.title)
        typed = note.type != "user" and PurePosixPath(note.path).name.startswith(f"{note.type}_")
        return title.removeprefix(f"{note.type} ") if typed else title

    def file_label(self, path: str) -> str:
        """Return a topic file's label, or any other file's name."""
        notes = self.memory.documents[path].notes
        is_topic = notes and notes[0].is_file
        return self.label(notes[0]) if is_topic else self.mask(PurePosixPath(path).name)

    def headings(self, note: Note) -> list[str]:
        """Return the note's headings, without one that stands over the whole file."""
        notes = self.memory.documents[note.path].notes
        has_title = len(note.headings) > 1 and notes[0].headings[:1] == notes[-1].headings[:1]
        return [self.mask(heading) for heading in note.headings[has_title:]]

    def linked_files(self, note: Note) -> Iterator[str]:
        """Yield the other files that the note links to."""
        for link in links(note.text, note.path) if "[" in note.text else ():
            path = self._by_name.get(link.target.casefold()) if link.by_name else link.target
            if path and path != note.path:
                yield path

    def _table_header(self, note: Note) -> str:
        """Return the table's first two lines if the note is a row of one, and otherwise ""."""
        if note.is_file or "|" not in note.text or "\n" in note.text:
            return ""
        lines = self._lines(note.path)
        row = self.memory.documents[note.path].text.count("\n", 0, note.start)
        while row > 1 and "|" in lines[row := row - 1]:
            if re.fullmatch(r"[\s|:-]+", lines[row]):
                return f"{lines[row - 1]}\n{lines[row]}\n"
        return ""

    @cached_property
    def _by_name(self) -> dict[str, str]:
        return {
            name.casefold(): note.path
            for note in self.memory.notes
            if note.path in self.files
            for name in (PurePosixPath(note.path).stem, note.path.removesuffix(".md"), note.name)
        }
