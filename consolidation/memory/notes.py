"""Notes, claims and index entries. Every span is a pair of offsets into `Document.text`.

These classes have no slots, which would make the cache several times slower to load.
"""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from consolidation.text.decoding import Decoded, to_text
from consolidation.text.hashing import digest, normal
from consolidation.text.sentences import first_sentence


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
    """It stays the same while the words, their file and their headings do."""
    note: str
    """The id of its note."""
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
    """The claims of the body, then the description and hooks that say something else."""
    summaries: tuple[Claim, ...] = ()
    """The description, and the title and hook of each index line."""
    headings: tuple[str, ...] = ()
    name: str = ""
    description: str = ""
    type: str = ""
    """`user`, `feedback`, `project` or `reference`, where front matter says so."""
    pinned: bool = False
    written: datetime | None = None
    """The time that its front matter gives."""
    dated: datetime | None = None
    """The date in a heading above it, or in the file's name."""
    origin: str = ""
    """The session that wrote it, from front matter."""
    instruction: bool = False
    """Whether it is in an instruction file, which gets only rewrites and flags (rule 12)."""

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
        """The text that a search indexes: the note with its headings and summaries."""
        others = [claim.text for claim in self.claims if claim.part is not Part.BODY]
        return "\n".join([*(self.headings or [self.title]), *others, self.text])


@dataclass(frozen=True)
class IndexEntry:
    """A line of an index, or of our marked block, that begins with a link or a file's name."""

    path: str
    start: int
    end: int
    """The offset just past the line end."""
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
    modified: datetime
    notes: tuple[Note, ...] = ()
    entries: tuple[IndexEntry, ...] = ()
    is_page: bool = False
    secret_line: int = 0
    """The number of the first line that holds a secret, if any does."""
    front_matter_fault: str = ""
    """Why an agent cannot parse its front matter, if it cannot."""


def claim_of(note: Note, path: str, span: tuple[int, int], text: str, part: Part) -> Claim:
    """Make a claim of the note. Its key is stored, so the hash must never change."""
    key = digest(note.path, normal(" ".join(note.headings)), part, normal(text))
    return Claim(key, note.id, path, *span, text, part)


def with_summaries(note: Note, summaries: list[Claim]) -> Note:
    """Add summaries to a note. One that says more than the note becomes a claim too."""
    claims = list(note.claims)
    for summary in summaries:
        held = normal(" ".join([note.text, *(claim.text for claim in claims)]))
        if summary.part is not Part.TITLE and normal(summary.text).rstrip(".… ") not in held:
            claims.append(summary)
    return replace(note, claims=tuple(claims), summaries=(*note.summaries, *summaries))


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_text(data: bytes) -> str:
    """Return a file's text with plain line ends, and a replacement for each invalid byte.

    This is for reading only. An edit starts from `text.decoding.decode`, which loses no byte.
    """
    return Decoded(to_text(data, "replace")).text
