"""The injected list as it stands: its files, how much it may hold, and the notes it leads to."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from math import inf

from consolidation.changes.edits import lines_of
from consolidation.memory import Memory
from consolidation.memory.compose import index_line
from consolidation.memory.hosts.layout import Host, Layout
from consolidation.memory.parsing import marked_block
from consolidation.scope import Scope
from consolidation.stages.promote.index_file import IndexFile, Piece, Texts
from consolidation.stages.wiki.files import index_path
from consolidation.text.markdown import links
from consolidation.text.shortening import BYTES_PER_TOKEN

HOST_SHARE = 0.95
"""How much of the host's limit is filled. The rest is for the lines that the agent adds next."""

_SUFFIX = re.compile(r"\.(?:md|markdown|txt)\b")
_FILE = re.compile(rf"(?<![\w./~-])[\w~./-]*\w{_SUFFIX.pattern}(?![\w/-])")
_FOLDER = re.compile(r"(?<![\w./~-])[\w./-]*\w/(?![\w.*<{])")


@dataclass(slots=True)
class Size:
    """The size of a text. UTF-8 bytes also satisfy a host that counts UTF-16 units."""

    bytes: int = 0
    lines: float = 0

    def __add__(self, other: "Size") -> "Size":
        return Size(self.bytes + other.bytes, self.lines + other.lines)

    def within(self, limit: "Size", share: float = 1) -> bool:
        return self.bytes <= share * limit.bytes and self.lines <= share * limit.lines


def needs_no_line(layout: Layout, path: str) -> bool:
    """Whether the file is part of the list, or one that the host loads without being led to it."""
    return (
        path in (layout.index, layout.overflow)
        or layout.is_instructions(path)
        or (layout.host is Host.OPENCLAW and path.lower() == "user.md")
        or (layout.host is Host.LETTA and path.startswith("system/"))
    )


class InjectedList:
    """The index that every session loads, and the overflow file for what does not fit there."""

    def __init__(self, scope: Scope, memory: Memory) -> None:
        layout, options = memory.layout, scope.options
        self.scope, self.memory = scope, memory
        self.paths = [path for path in (layout.index, layout.overflow) if path]
        self.index = IndexFile(memory, layout.index or "", block=layout.block)
        self.overflow = IndexFile(memory, layout.overflow) if layout.overflow else None
        self.overflow_link = self._link("More", layout.overflow, "the rest of this list")
        self.wiki_link = self._link("Wiki", index_path(memory), "all notes by subject")

        whole = self.index.text
        start, end = (marked_block(whole) or (0, 0)) if layout.block else (0, len(whole))
        self.text = whole[start:end]
        self._has_crlf = bool(self.index.document) and self._is_saved_with_crlf()
        around = self.size(whole[:start] + whole[end:]).bytes
        self.host_limit = host = Size(layout.max_bytes - around, layout.max_lines or inf)
        most = Size(int(host.bytes * HOST_SHARE), host.lines * HOST_SHARE)
        budget = int(options.budget * BYTES_PER_TOKEN)
        self.has_budget = options.set_budget is not None
        """Whether the user set a budget. The default one limits only the lines that we add."""
        self.limit = Size(min(budget, host.bytes), host.lines) if self.has_budget else host
        """The size above which the list is cut."""
        self.own_target = Size(min(budget, most.bytes), most.lines)
        """The size up to which we add lines of our own."""
        self.target = self.own_target if self.has_budget else most
        """The size to which the list is cut, and up to which the user's lines come back."""

    @property
    def is_editable(self) -> bool:
        """Whether the host has a list, and each of its files was read or may be created."""
        memory, root = self.memory, self.memory.layout.root
        if not self.paths or (self.index.block and not self.index.document):
            return False
        absent = (path for path in self.paths if path not in memory.documents)
        return memory.pages.keys().isdisjoint(self.paths) and not any(
            path in memory.unread or (root / path).is_symlink() or (root / path).is_dir()
            for path in absent
        )

    @cached_property
    def footer(self) -> list[Piece]:
        """Our links to the overflow file and to the wiki, where the index has them."""
        return [p for p in self.index.pieces if p.text in (self.overflow_link, self.wiki_link)]

    def new_line(self, text: str, *, bullet: bool = True) -> Piece:
        """Make a piece for the end of the index, ahead of the footer."""
        return self.index.new_piece(text, next(iter(self.footer), None), bullet=bullet)

    def size(self, text: str) -> Size:
        """Return the size that the text would have when saved in the index."""
        ends, is_unfinished = text.count("\n"), text[-1:] not in ("", "\n")
        return Size(len(text.encode()) + ends * self._has_crlf, ends + is_unfinished)

    def size_with(self, texts: Texts) -> Size:
        return self.size(self.index.loaded_text(texts))

    def split_at_host_limit(self) -> tuple[str, str]:
        """Return the lines that the host loads, and those that it never shows."""
        used, end = Size(), 0
        for line in lines_of(self.text):
            if not (used := used + self.size(line)).within(self.host_limit):
                break
            end += len(line)
        return self.text[:end], self.text[end:]

    def leads_to(self, path: str) -> bool:
        """Whether the list links to a note file or names it, itself or through another index."""
        entries = self.memory.entries_to.get(path, ())
        return any(entry.path in self.paths for entry in entries) or path in self._reached

    @cached_property
    def _reached(self) -> set[str]:
        """The note files that the list leads to, also through files that lead to several."""
        documents, found = self.memory.documents, set[str]()
        todo = [path for path in self.paths if path in documents]
        while todo:
            named = self.files_named(documents[path := todo.pop()].text, path)
            if path in self.paths or len(named) > 1:
                todo += set(named) - found
                found.update(named)
        return found

    def files_named(self, text: str, source: str) -> list[str]:
        """Return the note files that a text in `source` links to, or names by file or folder."""

        def paths(pattern: re.Pattern[str]) -> list[str]:
            joined = (posixpath.join(posixpath.dirname(source), n) for n in pattern.findall(text))
            return list(map(posixpath.normpath, joined))

        # The three tests spare most notes a search that is slow on prose.
        names = [link.target for link in links(text, source)] if "[" in text else []
        names += paths(_FILE) if _SUFFIX.search(text) else ()
        files = [path for name in names for path in self._resolve(name)]
        for folder in paths(_FOLDER) if "/" in text else ():
            files += self._by_folder.get(folder, ())
        return [path for path in dict.fromkeys(files) if path != source]

    def missing_files(self) -> list[str]:
        """Return the files that index lines name without a link, and that exist nowhere."""
        unlinked = (e for e in self.index.entries.values() if not e.title)
        dead = (e.target for e in unlinked if not self.memory.is_live(e))
        return [
            target
            for target in dead
            if not self._resolve(target)
            and not any((project / target).exists() for project in self.scope.projects)
        ]

    def _resolve(self, name: str) -> list[str]:
        """Return the file with this path, or the only one with this path ending or note name."""
        if name in self.memory.documents:
            return [] if name in self.memory.pages else [name]
        bare = name.casefold().removesuffix(".md")
        fitting = self._by_name.get(bare) or self._by_name.get(bare.rpartition("/memory/")[2], [])
        return fitting if len(fitting) == 1 else []

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.memory.documents.keys() - self.memory.pages.keys():
            parts = path.casefold().removesuffix(".md").split("/")
            endings = {"/".join(parts[start:]) for start in range(len(parts))}
            for name in endings | {n.name.casefold() for n in self.memory.documents[path].notes}:
                found[name].append(path)
        return found

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(self.memory.documents.keys() - self.memory.pages.keys()):
            found[path.rpartition("/")[0]].append(path)
        return found

    def _link(self, title: str, target: str | None, hook: str) -> str:
        root = str(self.memory.layout.root)
        return index_line(self.index.path, title, target, hook, root) if target else ""

    def _is_saved_with_crlf(self) -> bool:
        layout = self.memory.layout
        try:
            with (layout.root / self.index.path).open("rb") as file:
                return b"\r\n" in file.read(layout.max_bytes)
        except OSError:
            return False
