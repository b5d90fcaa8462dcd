"""The memory as it would be after some edits, with nothing written."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from consolidation.changes import edits
from consolidation.changes.model import Edit
from consolidation.changes.plan import Write, plan, read, rehomed
from consolidation.memory import Memory
from consolidation.memory.layout import Layout
from consolidation.memory.parsing import parse


@dataclass(frozen=True)
class Preview:
    layout: Layout
    writes: dict[Path, Write] = field(default_factory=dict)

    def read(self, file: Path) -> bytes | None:
        return self.writes[file].after if file in self.writes else read(file)

    def edited(self, changed: Sequence[Edit], *, rehome: bool = True) -> "Preview":
        """Raises `ConflictError` if the edits do not fit."""
        placed = rehomed(self.layout, changed, self.read) if rehome else changed
        planned = plan(self.layout, placed, self.read)
        return replace(self, writes=self.writes | {write.file: write for write in planned})

    def holding(self, paths: Iterable[str]) -> "Preview":
        """The same, with these files kept as they are now, whatever is written to them later."""
        files = {self.layout.target(path): path for path in paths}
        kept = {f: Write(path, f, None, self.read(f), None, ()) for f, path in files.items()}
        return replace(self, writes=self.writes | kept)

    def over(self, memory: Memory) -> Memory:
        """The memory on disk, with the files that this preview has in place of its own."""
        documents, versions = dict(memory.documents), dict(memory.versions)
        for write in self.writes.values():
            path = write.path
            if write.after is None:
                documents.pop(path, None)
                versions.pop(path, None)
                continue
            is_instructions = self.layout.is_instructions(path)
            document = parse(path, write.after, datetime.now(UTC), instructions=is_instructions)
            entries = (replace(e, target=self.layout.relative(e.target)) for e in document.entries)
            documents[path] = (
                replace(document, entries=tuple(entries)) if ".." in path else document
            )
            versions[path] = ()
        documents = dict(sorted(documents.items()))
        return replace(memory, documents=documents, versions=versions, joined=dict(memory.joined))


def edits_between(before: Memory, after: Memory, paths: Iterable[str]) -> list[Edit]:
    """The edits that turn these files of the one memory into those of the other."""
    found = []
    for path in paths:
        old, new = before.documents.get(path), after.documents.get(path)
        if old and new:
            found += edits.rewrite(old, new.text)
        elif old or new:
            found += [edits.delete(old)] if old else [edits.create(path, new.text if new else "")]
    return found
