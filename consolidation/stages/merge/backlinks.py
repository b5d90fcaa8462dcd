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
from consolidation.memory.folder import FILE_BYTES
from consolidation.memory.hosts.instructions import NOTE_SUFFIXES
from consolidation.memory.notes import Note
from consolidation.memory.parsing import marked_block
from consolidation.stages.merge.candidates import fills_file
from consolidation.text.decoding import Decoded, to_text
from consolidation.text.markdown import links

_SUFFIX = re.compile(
    rf"(?:{'|'.join(map(re.escape, NOTE_SUFFIXES))})(?![a-z\d-]|[._][a-z\d])", re.I
)
_PATH_AHEAD = re.compile(r"""[^\s`'"(\[<*@|=,]*\Z""")
_STEM = re.compile(r"(?<=`)\w+(?:-\w+)+(?=`)|(?<![\w./-])[^\W_]+(?:_[\w-]+)(?![\w/-]|\.\w)")
_LONGEST_NAME = 255


class LinkForm(Enum):
    """How a text refers to a file."""

    ADDRESS = auto()
    """The target of a Markdown link, or any percent-encoded name."""
    WIKILINK = auto()
    MENTION = auto()
    """A file name in prose, code, front matter or HTML."""
    STEM = auto()
    """A name such as `deploy_rules`, which may be the file's or something else's."""


@dataclass(frozen=True)
class Backlink:
    """A link to a note's file, or a mention of its name, in the file `source`."""

    source: str
    start: int
    end: int
    """The span of the whole link or path."""
    target_span: tuple[int, int]
    form: LinkForm
    is_fixed: bool
    """It cannot be pointed elsewhere: its file is not ours to edit, or its meaning is unsure."""


@dataclass
class Backlinks:
    """The links to each file, apart from those in pages and the marked block, which we render."""

    memory: Memory
    projects: Sequence[Path]

    def to(self, note: Note) -> list[Backlink]:
        """Return the links that would break if the note were removed."""
        return self.to_file(note.path) if fills_file(self.memory, note) else []

    def to_file(self, path: str) -> list[Backlink]:
        return self._by_target.get(path, [])

    def must_stay(self, note: Note) -> bool:
        """Whether a link to the note cannot be pointed elsewhere."""
        return any(link.is_fixed for link in self.to(note))

    def retargeted(self, link: Backlink, old: str, new: str) -> str:
        """Return the link in its own form, with another file of the same folder as its target."""
        text, (start, end) = self.memory.documents[link.source].text, link.target_span
        folder, slash, written = text[start:end].rpartition("/")
        name = posixpath.basename(new)
        if not _SUFFIX.search(written):
            name = posixpath.splitext(name)[0]
        if not slash and self._resolve(name, link.source) != [new]:
            name = posixpath.join(posixpath.dirname(new), name)
        target = folder + slash + (quote(name) if link.form is LinkForm.ADDRESS else name)
        title = text[link.start : start].replace(posixpath.basename(old), posixpath.basename(new))
        return title + target + text[end : link.end]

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
    def _by_target(self) -> dict[str, list[Backlink]]:
        found, memory = defaultdict(list), self.memory
        for source, text in self._texts():
            is_ours = source in memory.documents and not memory.layout.is_instructions(source)
            first, last = marked_block(text) or (0, 0)
            for span, target_span, form in self._spans(text, source):
                if first <= span[0] < last:
                    continue
                written = text[slice(*target_span)].strip()
                path = unquote(written) if form is LinkForm.ADDRESS else written
                targets = self._resolve(path, source)
                if form is LinkForm.WIKILINK and not targets:
                    targets = self._by_front_matter.get(written.casefold(), [])
                is_unsure = len(targets) > 1 or self._may_be_another(written, form)
                for target in targets:
                    if form is not LinkForm.STEM or not self._is_subject(written, source, target):
                        is_fixed = is_unsure or not is_ours or target == source
                        found[target].append(Backlink(source, *span, target_span, form, is_fixed))
        return dict(found)

    def _texts(self) -> Iterator[tuple[str, str]]:
        """Yield each file's path and text, even if it is set aside, as it may be brought back."""
        memory = self.memory
        yield from ((path, d.text) for path, d in memory.documents.items() if not d.is_page)
        for path in sorted(path for path in memory.unread if not memory.layout.in_wiki(path)):
            with suppress(OSError), (memory.layout.root / path).open("rb") as file:
                yield path, Decoded(to_text(file.read(FILE_BYTES), "replace")).text

    def _spans(
        self, text: str, source: str
    ) -> Iterator[tuple[tuple[int, int], tuple[int, int], LinkForm]]:
        """Yield the span, target's span and form of each link, in code too, and of each mention."""
        pieces, done = [], 0
        for link in links(re.sub("[`~]", "'", text), source):
            form = LinkForm.WIKILINK if link.by_name else LinkForm.ADDRESS
            yield (link.start, link.end), link.target_span, form
            pieces += [text[done : link.start], " " * (link.end - link.start)]
            done = link.end
        rest = "".join([*pieces, text[done:]])
        for suffix in _SUFFIX.finditer(rest):
            if (start := self._name_start(rest, suffix.end())) is not None:
                folder = _PATH_AHEAD.search(rest, max(start - 1000, 0), start)
                start = folder.start() if folder and folder[0].endswith("/") else start
                form = LinkForm.ADDRESS if "%" in rest[start : suffix.end()] else LinkForm.MENTION
                yield (start, suffix.end()), (start, suffix.end()), form
        yield from ((stem.span(), stem.span(), LinkForm.STEM) for stem in _STEM.finditer(rest))

    def _name_start(self, text: str, end: int) -> int | None:
        """Return where the longest known file name that ends here begins."""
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
        """Return the files that a path may mean: from its file, from the root, or as an ending."""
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

    def _may_be_another(self, written: str, form: LinkForm) -> bool:
        """Whether words that are no link could name something of a project instead."""
        others = (project / written for project in self.projects if form is LinkForm.MENTION)
        root = self.memory.layout.root
        is_theirs = (os.path.lexists(f) and not f.resolve().is_relative_to(root) for f in others)
        return form is LinkForm.STEM or any(is_theirs)

    def _is_subject(self, stem: str, source: str, target: str) -> bool:
        """Whether a bare name is the file's name for itself, or a thing that its body speaks of."""
        notes = self.memory.documents[target].notes if target in self.memory.documents else ()
        return source == target or any(stem in note.text for note in notes)
