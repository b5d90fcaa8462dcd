"""All notes of a scope, as they were read at one moment."""

import os
from collections import defaultdict
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property

from consolidation.errors import UsageError
from consolidation.memory.hosts.layout import Layout
from consolidation.memory.notes import (
    Claim,
    Document,
    IndexEntry,
    Note,
    Part,
    claim_of,
    with_summaries,
)

Joined = dict[str, tuple[Note, list[IndexEntry], Note]]
"""By path, a topic file's note, the index lines that link to it, and the two together."""


@dataclass(frozen=True)
class Memory:
    """Every note file and page of a scope, by path."""

    layout: Layout
    documents: dict[str, Document]
    versions: dict[str, tuple[int, ...]]
    """The version of each file that was listed, whether or not it was read."""
    unread: frozenset[str] = frozenset()
    """The files that were set aside, or could not be read."""
    joined: Joined = field(default_factory=dict, compare=False, repr=False)
    """The work that `notes` did for an earlier snapshot. Most of it holds for this one."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "joined", dict(self.joined))

    @cached_property
    def entries(self) -> tuple[IndexEntry, ...]:
        return tuple(entry for document in self.documents.values() for entry in document.entries)

    @cached_property
    def entries_to(self) -> dict[str, list[IndexEntry]]:
        """The index lines that link to each path."""
        linked = defaultdict(list)
        for entry in self.entries:
            linked[entry.target].append(entry)
        return dict(linked)

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """Every note. An index line belongs to the note that it links to, or else is one itself."""
        live = {(entry.path, entry.start): entry for entry in self.entries if self.is_live(entry)}
        earlier, found = dict(self.joined), []
        self.joined.clear()  # Nothing of an edited or deleted file may reach the cache.
        for note in (note for document in self.documents.values() for note in document.notes):
            if (note.path, note.start) in live:
                found += _nested_note(note, live)
            elif note.is_file and (entries := self.entries_to.get(note.path)):
                joint = earlier.get(note.path)
                if not joint or joint[:2] != (note, entries):
                    joint = note, entries, _with_entries(note, entries)
                self.joined[note.path] = joint
                found.append(joint[2])
            else:
                found.append(note)
        return tuple(found)

    @cached_property
    def by_id(self) -> dict[str, Note]:
        return {note.id: note for note in self.notes}

    @cached_property
    def claims(self) -> dict[str, Claim]:
        return {claim.key: claim for note in self.notes for claim in note.claims}

    @cached_property
    def pages(self) -> dict[str, str]:
        return {path: page.text for path, page in self.documents.items() if page.is_page}

    def is_live(self, entry: IndexEntry) -> bool:
        """Whether the index line links to a file that is there, or into the wiki."""
        known = entry.target in self.documents or entry.target in self.unread
        return known or self.layout.in_wiki(entry.target)

    def named(self, name: str) -> list[Note]:
        """Return the notes that a person means by an id, a file's path or a front matter name."""
        if name in self.by_id:
            return [self.by_id[name]]
        path = os.path.relpath(name, self.layout.root) if os.path.isabs(name) else name  # noqa: PTH117
        paths = (os.path.normpath(path), f"{path}.md")
        found = [note for note in self.notes if note.path in paths or name == note.name != ""]
        if not found:  # An instruction file lies elsewhere, and is known by its name alone.
            outside = [p for p in self.layout.named if p.endswith(f"/{name}")]
            first = min(outside, key=lambda p: (p in self.layout.shared, len(p)), default=None)
            found = [note for note in self.notes if note.path == first]
        if not found:
            close = get_close_matches(f"{name}.md", {note.path for note in self.notes}, cutoff=0.7)
            hint = f"Did you mean {' or '.join(close)}?" if close else "`dream notes` lists them."
            raise UsageError(f"{self.layout.root} has no note {name!r}. {hint}")
        return found


def _with_entries(note: Note, entries: list[IndexEntry]) -> Note:
    """Add the title and hook of each index line to the note's summaries."""
    summaries = [
        claim_of(note, entry.path, (start, start + len(text)), text, part)
        for entry in entries
        for start, text, part in (
            (entry.title_start, entry.title, Part.TITLE),
            (entry.hook_start, entry.hook, Part.HOOK),
        )
        if text
    ]
    return with_summaries(note, summaries)


def _nested_note(item: Note, live: dict[tuple[str, int], IndexEntry]) -> list[Note]:
    """Return the text nested under an index line as a note, if it claims anything."""
    start = item.start
    while start < item.end and (entry := live.get((item.path, start))):
        start = entry.end
    if not (claims := tuple(claim for claim in item.claims if claim.start >= start)):
        return []
    return [replace(item, start=start, text=item.text[start - item.start :], claims=claims)]
