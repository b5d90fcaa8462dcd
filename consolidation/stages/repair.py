"""The repair stage: mend broken links, and remove index lines that are not needed.

It also flags the notes that have no trusted source, so that promote does not list them.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import PurePosixPath

from consolidation.changes import edits, log
from consolidation.changes.anchors import locate
from consolidation.changes.model import Change, Draft, Kind
from consolidation.engines.protocol import Engine
from consolidation.errors import ConflictError
from consolidation.memory import Memory
from consolidation.memory.hosts.instructions import NOTE_SUFFIXES
from consolidation.memory.notes import Document
from consolidation.memory.parsing import marked_block
from consolidation.night_context import NightContext
from consolidation.stages.external_claims import flag_external_claims
from consolidation.stages.promote.lines import OwnLines
from consolidation.stages.proposing import propose
from consolidation.store.database import open_store
from consolidation.tally import counted
from consolidation.text.markdown import Link, address, links

SLOT = "repair:"
NAMED_IN_REASON = 5


class LinkFault(StrEnum):
    """What is wrong with a link or an index line. The value is part of the change's slot."""

    MOVED = "moved"
    DEAD = "dead"
    REPEATED = "repeated"
    ORPHANED = "orphaned"


_REASONS = {
    LinkFault.MOVED: ("link", "Relinks {}, each to the only file of that name"),
    LinkFault.DEAD: ("dead link", "Turns {} in the index into plain text, keeping every word"),
    LinkFault.REPEATED: ("index line", "Removes the second copy of {}"),
    LinkFault.ORPHANED: ("index line", "Removes {} that dream wrote for notes since deleted"),
}


@dataclass(frozen=True)
class LinkFix:
    """The text `new`, which replaces a span of the file at `path`."""

    fault: LinkFault
    path: str
    start: int
    end: int
    new: str
    old_target: str
    new_target: str = ""


def repair(context: NightContext, engine: Engine) -> list[Change]:
    """Propose one change for each kind of fault in the links, however many links have it."""
    memory = context.memory
    if context.focus.dry_run:
        return []
    flags = flag_external_claims(context)
    if not memory.layout.writable:
        return flags
    with open_store(context.scope) as db:
        fixes = list(_LinkChecker(context, OwnLines(db)).fixes())
        if fixes:
            others = [c for c in log.pending(db) if not (c.derived or c.slot.startswith(SLOT))]
            fixes = _independent_of(others, fixes, memory)
        return [*flags, *propose(context, _drafts(memory, fixes), replacing=SLOT)]


def _independent_of(
    pending: Sequence[Change], fixes: Sequence[LinkFix], memory: Memory
) -> list[LinkFix]:
    """Return the fixes that touch no text or file that a pending change needs (rule 7)."""
    needed, deleted = defaultdict(list), set()
    for change in pending:
        for claim in filter(None, map(memory.claims.get, change.claims)):
            needed[claim.path].append((claim.start, claim.end))
        for edit in change.edits:
            if edit.new is None:
                deleted.add(edit.path)
            if edit.old and (document := memory.documents.get(edit.path)):
                with suppress(ConflictError):
                    spot = locate(document.text, edit)
                    left, right = len(edit.before.lstrip()), len(edit.after.rstrip())
                    needed[edit.path].append((spot.start - left, spot.end + right))
    return [
        fix
        for fix in fixes
        if fix.new_target not in deleted
        and not any(start < fix.end and fix.start < end for start, end in needed[fix.path])
    ]


def _drafts(memory: Memory, fixes: Sequence[LinkFix]) -> Iterator[Draft]:
    for fault in dict.fromkeys(fix.fault for fix in fixes):
        alike = [fix for fix in fixes if fix.fault is fault]
        noun, sentence = _REASONS[fault]
        moves = (filter(None, (fix.old_target, fix.new_target)) for fix in alike)
        names = list(dict.fromkeys(map(" → ".join, moves)))
        shown, rest = ", ".join(names[:NAMED_IN_REASON]), names[NAMED_IN_REASON:]
        more = f" and {len(rest):,} more" if rest else ""
        yield Draft(
            kind=Kind.REPAIR,
            slot=SLOT + fault,
            reason=f"{sentence.format(counted(len(alike), noun))}: {shown}{more}.",
            notes=tuple(dict.fromkeys(p for fix in alike for p in (fix.path, fix.new_target) if p)),
            edits=tuple(
                edits.replace_span(memory.documents[fix.path], fix.start, fix.end, fix.new)
                for fix in alike
            ),
        )


class _LinkChecker:
    """Finds the faults in a memory's links, and the smallest edit for each."""

    def __init__(self, context: NightContext, ours: OwnLines) -> None:
        self.memory, self.layout, self.ours = context.memory, context.memory.layout, ours
        self.folders = (self.layout.root, *context.scope.projects)

    def fixes(self) -> Iterator[LinkFix]:
        """Yield the fixes, file by file. An instruction file only ever loses index lines."""
        for document in self.memory.documents.values():
            if document.is_page or "[" not in document.text:
                continue
            yield from (removals := list(self._needless_lines(document)))
            if self.layout.is_instructions(document.path) or marked_block(document.text):
                continue
            for fix in self._broken_links(document):
                if not any(line.start <= fix.start < line.end for line in removals):
                    yield fix

    def _needless_lines(self, document: Document) -> Iterator[LinkFix]:
        """Yield the removal of each repeated index line, and of our lines to deleted notes."""
        text, seen, end = document.text, set[str](), 0
        for entry in document.entries:
            if text[end : entry.start].strip():  # Under another heading, a line may be meant twice.
                seen.clear()
            line, end = text[entry.start : entry.end].rstrip(), entry.end
            if line[:1].isspace() or text[end : end + 1] in (" ", "\t"):
                continue  # It is nested, or something is nested under it.
            span = (document.path, entry.start, entry.end)
            if self._is_missing(entry.target) and line in self.ours:
                yield LinkFix(LinkFault.ORPHANED, *span, "", entry.target)
            elif line in seen:
                yield LinkFix(LinkFault.REPEATED, *span, "", entry.target)
            seen.add(line)

    def _broken_links(self, document: Document) -> Iterator[LinkFix]:
        """Yield a new target for each broken link. In an index, one with none becomes text.

        In a note it stays, since it may name a project's file or a note still to be written.
        """
        path, text = document.path, document.text
        is_live = all(entry.target in self.memory.versions for entry in document.entries)
        if is_live and "[[" not in text and text.count("](") == len(document.entries):
            return  # Its only links are those of its index lines, so it need not be parsed again.
        is_index = path in (self.layout.index, self.layout.overflow) or bool(document.entries)
        entry_titles = {entry.title_start for entry in document.entries}
        for link in filter(self._is_broken, links(text, path)):
            span, (first, last) = (path, link.start, link.end), link.target_span
            if target := self._new_target(link, path, is_index):
                written = PurePosixPath(target).stem if link.by_name else address(target, path)
                new = text[link.start : first] + written + text[last : link.end]
                yield LinkFix(LinkFault.MOVED, *span, new, link.target, target)
            elif link.by_name and first in entry_titles:
                unbracketed = text[link.start + 2 : link.end - 2]
                yield LinkFix(LinkFault.DEAD, *span, unbracketed, link.target)
            elif is_index and not link.by_name:
                was = text[link.start + len(link.title) + 3 : link.end - 1]
                yield LinkFix(LinkFault.DEAD, *span, f"{link.title} (was {was})", link.target)

    def _is_broken(self, link: Link) -> bool:
        if self.layout.in_wiki(link.target):
            return False
        if not link.by_name:
            return self._is_missing(link.target)
        name = link.target.removesuffix(".md")
        is_unknown = not PurePosixPath(name).suffix and name not in self._by_name
        return is_unknown and self._is_missing(f"{name}.md")

    def _is_missing(self, target: str) -> bool:
        """Whether the path is that of a note in this folder, and no file here or in a project."""
        layout = self.layout
        if target in self.memory.versions or not target.lower().endswith(NOTE_SUFFIXES):
            return False
        is_inside = layout.in_folder(target) or not target.startswith(("../", "/", "~"))
        written = target.removeprefix(f"{layout.folder}/") if layout.folder else target
        places = (layout.root / target, *(folder / written for folder in self.folders))
        return is_inside and not any(map(os.path.lexists, places))

    def _new_target(self, link: Link, source: str, is_index: bool) -> str | None:
        """Return the only file with the link's name, apart from case and separators."""
        dead = PurePosixPath(link.target)
        if not is_index and not os.path.isdir(self.layout.root / dead.parent):  # noqa: PTH112
            return None  # `docs/setup.md` in a note is the project's file, not a note `setup.md`.
        name = _loosely(dead.stem)
        fitting = self._by_loose_name[name] if name else set()
        return min(fitting) if len(fitting) == 1 and source not in fitting else None

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        """The note files with each file name, or with that name in their front matter."""
        found = defaultdict(set)
        for path, document in self.memory.documents.items():
            if not document.is_page:
                for name in (PurePosixPath(path).stem, *(n.name for n in document.notes[:1])):
                    found[name].add(path)
        return found

    @cached_property
    def _by_loose_name(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for name, paths in self._by_name.items():
            found[_loosely(name)] |= paths
        return found


def _loosely(name: str) -> str:
    """Return a name in lower case, with one hyphen for each run of separators."""
    return "-".join(re.findall(r"[^\s_-]+", name.casefold()))
