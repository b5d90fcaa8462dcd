"""Notes, claims and index entries. Every span is a pair of offsets into `Document.text`.

None has slots, with which a cached folder would take several times as long to load.
"""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from consolidation.text.words import first_sentence


class Part(StrEnum):
    """Where in a note some words stand."""

    BODY = "body"
    DESCRIPTION = "description"
    HOOK = "hook"
    """What follows the link on the note's index line."""
    TITLE = "title"
    """The text of that link."""


@dataclass(frozen=True)
class Claim:
    """Words that can be true or false by themselves: a sentence, a table row, a line of code."""

    key: str
    """Stays the same while the words, their file and their headings do."""
    note: str
    path: str
    """The file that holds the span. For a hook or a title, that is the index."""
    start: int
    end: int
    text: str
    """The span's text. For a description, the value that its YAML stands for."""
    part: Part = Part.BODY


@dataclass(frozen=True)
class Note:
    """A topic file, or one bullet, paragraph, table row or code block of a longer file."""

    id: str
    """A topic file's path, or `path#hash` for a part of a file."""
    path: str
    start: int
    end: int
    text: str
    """The body, without front matter. A bullet has its marker."""
    title: str
    claims: tuple[Claim, ...]
    """Those of the body, then the description and hooks that say something else."""
    summaries: tuple[Claim, ...] = ()
    """The description, and the title and hook of each index line."""
    headings: tuple[str, ...] = ()
    name: str = ""
    description: str = ""
    type: str = ""
    """`user`, `feedback`, `project` or `reference`, where front matter says so."""
    pinned: bool = False
    written: datetime | None = None
    """From front matter."""
    dated: datetime | None = None
    """From a heading or the file's name."""
    origin: str = ""
    """The session that wrote it, from front matter."""
    instruction: bool = False
    """It stands in an instruction file: rewrites and flags only, always reviewed."""

    @property
    def is_file(self) -> bool:
        return self.id == self.path

    @property
    def body_claims(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.part is Part.BODY]

    @property
    def gist(self) -> str:
        """One line that stands for the note."""
        body = self.body_claims
        return self.description or first_sentence(body[0].text if body else self.text)

    @property
    def searchable(self) -> str:
        """The note with its context, each thing said once."""
        others = [claim.text for claim in self.claims if claim.part is not Part.BODY]
        return "\n".join([*(self.headings or [self.title]), *others, self.text])


@dataclass(frozen=True)
class Entry:
    """A line of an index, or of our marked block, that begins with a link or a file's name."""

    path: str
    start: int
    end: int
    """Past the line end."""
    target: str
    """The linked file, relative to the memory folder. It may not exist."""
    title: str
    title_start: int
    hook: str
    hook_start: int


@dataclass(frozen=True)
class Document:
    """A file as it was read."""

    path: str
    text: str
    checksum: str
    """Of its bytes."""
    modified: datetime
    notes: tuple[Note, ...] = ()
    entries: tuple[Entry, ...] = ()
    is_page: bool = False
    secret_line: int = 0
    """The number of the first line that holds a secret, if any does."""
