"""Show the memory as it would be after some edits, with nothing written."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from consolidation.changes import edits
from consolidation.changes.model import Edit
from consolidation.changes.plan import Write, follow_moved_lines, plan, read
from consolidation.memory import Memory
from consolidation.memory.hosts.layout import Layout
from consolidation.memory.parsing import parse_in


@dataclass(frozen=True)
class Preview:
    """Files' new bytes, laid over those on disk."""

    layout: Layout
    writes: dict[Path, Write] = field(default_factory=dict)

    def read(self, file: Path) -> bytes | None:
        return self.writes[file].after if file in self.writes else read(file)

    def edited(self, changed: Sequence[Edit], *, follow_moves: bool = True) -> Self:
        """Return the preview with these edits too, or raise `ConflictError`."""
        placed = follow_moved_lines(self.layout, changed, self.read) if follow_moves else changed
        planned = {write.file: write for write in plan(self.layout, placed, self.read)}
        return replace(self, writes=self.writes | planned)

    def holding(self, paths: Iterable[str]) -> Self:
        """Return the preview with these files as they are now, whatever is written later."""
        files = {self.layout.target(path): path for path in paths}
        kept = {f: Write(path, f, None, self.read(f), None, ()) for f, path in files.items()}
        return replace(self, writes=self.writes | kept)

    def over(self, memory: Memory) -> Memory:
        """Return the memory with the preview's files in place of its own."""
        documents, versions = dict(memory.documents), dict(memory.versions)
        for path, data in ((write.path, write.after) for write in self.writes.values()):
            if data is None:
                documents.pop(path, None)
                versions.pop(path, None)
            else:
                documents[path] = parse_in(self.layout, path, data, datetime.now(UTC))
                versions[path] = ()
        return replace(memory, documents=dict(sorted(documents.items())), versions=versions)


def edits_between(before: Memory, after: Memory, paths: Iterable[str]) -> list[Edit]:
    """Return the edits that turn these files of one memory into those of the other."""
    found = []
    for path in paths:
        old, new = before.documents.get(path), after.documents.get(path)
        if old and new:
            found += edits.rewrite(old, new.text)
        elif old:
            found.append(edits.delete(old))
        elif new:
            found.append(edits.create(path, new.text))
    return found
