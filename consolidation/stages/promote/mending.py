"""Find broken links and needless index lines, and the smallest edit for each."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import PurePosixPath

from consolidation.memory import Memory
from consolidation.memory.layout import NOTE_SUFFIXES
from consolidation.memory.links import Link, address, links
from consolidation.memory.notes import Document
from consolidation.memory.parsing import marked_block
from consolidation.scope import Scope
from consolidation.text.words import digest


class Fault(StrEnum):
    MOVED = "moved"
    """The link's file has another name or place, and only one fits."""
    DEAD = "dead"
    """An index links to a file that is nowhere."""
    REPEATED = "repeated"
    ORPHANED = "orphaned"
    """We wrote the line for a note that has since been deleted."""


@dataclass(frozen=True)
class LinkFix:
    fault: Fault
    path: str
    start: int
    end: int
    new: str
    was: str
    """The target as it was linked."""
    target: str = ""
    """The file that it leads to now."""


def line_mark(line: str) -> str:
    return digest(line.strip())


def mends(scope: Scope, memory: Memory, own_lines: Collection[str]) -> list[LinkFix]:
    """In order of file. `own_lines` are the marks of the index lines that we worded."""
    finder, found = _Finder(scope, memory), []
    for document in memory.documents.values():
        if document.is_page or "[" not in document.text:
            continue
        whole = list(_needless_lines(finder, document, own_lines))
        found += whole
        if not memory.layout.is_instructions(document.path) and not marked_block(document.text):
            found += [
                mend
                for mend in _broken_links(finder, document)
                if not any(line.start <= mend.start < line.end for line in whole)
            ]
    return found


class _Finder:
    def __init__(self, scope: Scope, memory: Memory) -> None:
        self.memory, self._folders = memory, (memory.layout.root, *scope.projects)

    @cached_property
    def _names(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for path, document in self.memory.documents.items():
            if not document.is_page:
                for name in (PurePosixPath(path).stem, *(n.name for n in document.notes[:1])):
                    found[name].add(path)
        return found

    @cached_property
    def _alike(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for name, paths in self._names.items():
            found[_levelled(name)] |= paths
        return found

    def is_missing(self, target: str) -> bool:
        """Only a link to a note of this folder can be judged. Any other may be the project's."""
        layout = self.memory.layout
        inside = layout.in_folder(target) or not target.startswith(("../", "/", "~"))
        written = target.removeprefix(f"{layout.folder}/") if layout.folder else target
        return (
            inside
            and target not in self.memory.versions
            and target.lower().endswith(NOTE_SUFFIXES)
            and not os.path.lexists(layout.root / target)
            and not any(os.path.lexists(folder / written) for folder in self._folders)
        )

    def is_broken(self, link: Link) -> bool:
        if not link.by_name:
            return self.is_missing(link.target)
        name = link.target.removesuffix(".md")
        plain = not PurePosixPath(name).suffix
        return plain and name not in self._names and self.is_missing(f"{name}.md")

    def replacement(self, link: Link, source: str, *, anywhere: bool) -> str | None:
        """The only file of that name, case and separators aside."""
        dead = PurePosixPath(link.target)
        if not anywhere and not os.path.isdir(self.memory.layout.root / dead.parent):  # noqa: PTH112
            return None  # `docs/setup.md` in a note is the project's file, not a note `setup.md`.
        fitting = self._alike.get(_levelled(dead.stem), set()) if _levelled(dead.stem) else set()
        return min(fitting) if len(fitting) == 1 and source not in fitting else None


def _levelled(name: str) -> str:
    return "-".join(re.findall(r"[^\s_-]+", name.casefold()))


def _needless_lines(
    finder: _Finder, document: Document, own_lines: Collection[str]
) -> Iterator[LinkFix]:
    text, seen, end = document.text, set[str](), 0
    for entry in document.entries:
        if text[end : entry.start].strip():  # Under another heading, a line may be meant twice.
            seen.clear()
        line, end = text[entry.start : entry.end].rstrip(), entry.end
        if line[:1].isspace() or text[end : end + 1] in (" ", "\t"):
            continue
        span = (document.path, entry.start, entry.end)
        if finder.is_missing(entry.target) and line_mark(line) in own_lines:
            yield LinkFix(Fault.ORPHANED, *span, "", entry.target)
        elif line in seen:
            yield LinkFix(Fault.REPEATED, *span, "", entry.target)
        seen.add(line)


def _has_only_sound_entries(finder: _Finder, document: Document) -> bool:
    """Whether each link, if there is any, opens an index line and leads to a file that we know."""
    text, entries, known = document.text, document.entries, finder.memory.versions
    only_entries = "[[" not in text and text.count("](") == len(entries)
    return only_entries and all(entry.target in known for entry in entries)


def _broken_links(finder: _Finder, document: Document) -> Iterator[LinkFix]:
    path, text, layout = document.path, document.text, finder.memory.layout
    is_index = path in (layout.index, layout.overflow) or bool(document.entries)
    entry_links = {entry.title_start for entry in document.entries}
    for link in () if _has_only_sound_entries(finder, document) else links(text, path):
        if layout.in_wiki(link.target) or not finder.is_broken(link):
            continue
        first, last = link.target_span
        if target := finder.replacement(link, path, anywhere=is_index):
            new = PurePosixPath(target).stem if link.by_name else address(target, path)
            new = text[link.start : first] + new + text[last : link.end]
            yield LinkFix(Fault.MOVED, path, link.start, link.end, new, link.target, target)
        elif link.by_name and first in entry_links:
            words = text[link.start + 2 : link.end - 2]
            yield LinkFix(Fault.DEAD, path, link.start, link.end, words, link.target)
        elif is_index and not link.by_name:
            was = text[link.start + len(link.title) + 3 : link.end - 1]
            new = f"{link.title} (was {was})"
            yield LinkFix(Fault.DEAD, path, link.start, link.end, new, link.target)
