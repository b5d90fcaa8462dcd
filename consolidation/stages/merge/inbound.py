"""Find everything that leads to a note's file, so that a merge can keep it alive."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, unquote

from consolidation.memory import Memory
from consolidation.memory.encoding import decode
from consolidation.memory.folder import MAX_FILE_BYTES
from consolidation.memory.layout import NOTE_SUFFIXES
from consolidation.memory.links import links
from consolidation.memory.notes import Note
from consolidation.memory.parsing import marked_block
from consolidation.stages.merge.candidates import is_whole

_SUFFIX = re.compile(
    rf"(?:{'|'.join(map(re.escape, NOTE_SUFFIXES))})(?![a-z\d-]|[._][a-z\d])", re.I
)
_PATH_AHEAD = re.compile(r"""[^\s`'"(\[<*@|=,]*\Z""")
_STEM = re.compile(r"(?<=`)\w+(?:-\w+)+(?=`)|(?<![\w./-])[^\W_]+(?:_[\w-]+)(?![\w/-]|\.\w)")
_LONGEST_NAME = 255


class Form(Enum):
    ADDRESS = auto()
    """The target of a Markdown link, or any percent-encoded name."""
    WIKILINK = auto()
    MENTION = auto()
    """A file name in prose, code, front matter or HTML."""
    STEM = auto()
    """A name such as `deploy_rules`, which may be the file's or something else's."""


@dataclass(frozen=True)
class Reference:
    source: str
    start: int
    end: int
    """The span of the whole link or path."""
    target_span: tuple[int, int]
    form: Form
    is_fixed: bool
    """It cannot be pointed elsewhere: its file is not ours to edit, or its meaning is unsure."""


class Links:
    """The references between files. Pages and our marked block follow the notes by themselves."""

    def __init__(self, memory: Memory, projects: Sequence[Path] = ()) -> None:
        self.memory, self._projects = memory, projects

    def to(self, note: Note) -> list[Reference]:
        return self.to_file(note.path) if is_whole(self.memory, note) else []

    def to_file(self, path: str) -> list[Reference]:
        return self._by_target.get(path, [])

    def must_stay(self, note: Note) -> bool:
        return any(reference.is_fixed for reference in self.to(note))

    def retargeted(self, reference: Reference, old: str, new: str) -> str:
        """The reference in its own form, with another file of the same folder as its target."""
        text, (start, end) = self.memory.documents[reference.source].text, reference.target_span
        folder, slash, written = text[start:end].rpartition("/")
        name = posixpath.basename(new)
        if not _SUFFIX.search(written):
            name = posixpath.splitext(name)[0]
        if not slash and self._resolve(name, reference.source) != [new]:
            name = posixpath.join(posixpath.dirname(new), name)
        target = folder + slash + (quote(name) if reference.form is Form.ADDRESS else name)
        title = text[reference.start : start].replace(
            posixpath.basename(old), posixpath.basename(new)
        )
        return title + target + text[end : reference.end]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """The files with each name, with or without its ending."""
        found = defaultdict(list)
        for path in self.memory.versions.keys() - self.memory.pages.keys():
            name = posixpath.basename(path).casefold()
            for spelled in {name, posixpath.splitext(name)[0]}:
                found[spelled].append(path)
        return dict(found)

    @cached_property
    def _by_front_matter(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for note in self.memory.notes:
            if note.is_file and note.name:
                found[note.name.casefold()].append(note.path)
        return dict(found)

    @cached_property
    def _by_target(self) -> dict[str, list[Reference]]:
        found, memory = defaultdict(list), self.memory
        for source, text in self._texts():
            is_ours = source in memory.documents and not memory.layout.is_instructions(source)
            first, last = marked_block(text) or (0, 0)
            for span, target_span, form in self._spans(text, source):
                if first <= span[0] < last:
                    continue
                written = text[slice(*target_span)].strip()
                targets = self._resolve(
                    unquote(written) if form is Form.ADDRESS else written, source
                )
                if form is Form.WIKILINK and not targets:
                    targets = self._by_front_matter.get(written.casefold(), [])
                is_unsure = len(targets) > 1 or self._may_be_another(written, form)
                for target in targets:
                    if form is not Form.STEM or not self._is_subject(written, source, target):
                        is_fixed = is_unsure or not is_ours or target == source
                        found[target].append(Reference(source, *span, target_span, form, is_fixed))
        return dict(found)

    def _texts(self) -> Iterator[tuple[str, str]]:
        """Files that are set aside count too, since their owner may bring them back."""
        memory = self.memory
        yield from ((path, d.text) for path, d in memory.documents.items() if not d.is_page)
        for path in sorted(path for path in memory.unread if not memory.layout.in_wiki(path)):
            with suppress(OSError), (memory.layout.root / path).open("rb") as file:
                yield path, decode(file.read(MAX_FILE_BYTES)).text

    def _spans(
        self, text: str, source: str
    ) -> Iterator[tuple[tuple[int, int], tuple[int, int], Form]]:
        """Each link, in code too, and then each name outside the links."""
        pieces, done = [], 0
        for link in links(re.sub("[`~]", "'", text), source):
            form = Form.WIKILINK if link.by_name else Form.ADDRESS
            yield (link.start, link.end), link.target_span, form
            pieces += [text[done : link.start], " " * (link.end - link.start)]
            done = link.end
        rest = "".join([*pieces, text[done:]])
        for suffix in _SUFFIX.finditer(rest):
            if (start := self._name_start(rest, suffix.end())) is not None:
                folder = _PATH_AHEAD.search(rest, max(start - 1000, 0), start)
                start = folder.start() if folder and folder[0].endswith("/") else start
                form = Form.ADDRESS if "%" in rest[start : suffix.end()] else Form.MENTION
                yield (start, suffix.end()), (start, suffix.end()), form
        yield from ((stem.span(), stem.span(), Form.STEM) for stem in _STEM.finditer(rest))

    def _name_start(self, text: str, end: int) -> int | None:
        """Where the longest known file name that ends here begins. It may hold spaces."""
        first = max(end - _LONGEST_NAME, 0)
        first = max(first, *(text.rfind(mark, first, end) + 1 for mark in "\n/`"))
        for start in range(first, end):
            ahead = text[start - 1 : start]
            is_joined = ahead in ("-", "_", ".") or (
                ahead.isalnum() and ahead.isascii() == text[start].isascii()
            )
            if not is_joined and unquote(text[start:end]).casefold() in self._by_name:
                return start
        return None

    def _resolve(self, written: str, source: str) -> list[str]:
        """The files that a path may mean: from its own file, from the root, or as a path's end."""
        named = self._by_name.get(posixpath.basename(written).casefold(), [])
        if not named:
            return []
        root = self.memory.layout.root.as_posix()
        wanted = posixpath.dirname(written.removeprefix("file://").removeprefix("~/"))
        folders = {path: posixpath.normpath(f"{root}/{path}/..").casefold() for path in named}
        for start in (posixpath.dirname(source), ""):
            folder = posixpath.normpath(posixpath.join(root, start, wanted)).casefold()
            if found := [path for path in named if folders[path] == folder]:
                return found
        end = f"/{wanted.strip('/')}".rstrip("/").casefold()
        return [path for path in named if folders[path].endswith(end)]

    def _may_be_another(self, written: str, form: Form) -> bool:
        """Whether words that are no link could name something of a project instead."""
        others = (project / written for project in self._projects if form is Form.MENTION)
        root = self.memory.layout.root
        is_theirs = (os.path.lexists(f) and not f.resolve().is_relative_to(root) for f in others)
        return form is Form.STEM or any(is_theirs)

    def _is_subject(self, stem: str, source: str, target: str) -> bool:
        """Whether it is the file's own name for itself, or something that its body speaks of."""
        notes = self.memory.documents[target].notes if target in self.memory.documents else ()
        return source == target or any(stem in note.text for note in notes)
