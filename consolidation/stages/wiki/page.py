"""What a page holds, and its Markdown."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from consolidation.memory.links import address
from consolidation.memory.notes import Note
from consolidation.stages.wiki import sections
from consolidation.stages.wiki.files import sealed
from consolidation.stages.wiki.passages import MaskedNotes
from consolidation.stages.wiki.prose import bullet, inline, plain
from consolidation.stages.wiki.record import Past
from consolidation.text.words import digest, normal

FORMAT = 3
"""Raise it when the same notes would be rendered otherwise."""
MOST_ENTRIES, MOST_PAST, MOST_NAMED = 30, 10, 6
EMPTIED = "The notes add nothing to this page."


@dataclass(frozen=True)
class Pointer:
    """Another page, or a section of a loaded file."""

    title: str
    path: str
    files: tuple[str, ...] = ()
    """The notes of that page."""


@dataclass(frozen=True)
class Entry:
    """A topic file, or the notes of one section."""

    notes: tuple[Note, ...] = field(repr=False)
    ids: tuple[str, ...]
    doubted: bool
    stamp: str


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    remark: str = ""
    entries: tuple[Entry, ...] = ()
    past: tuple[Past, ...] = ()
    loaded: tuple[Pointer, ...] = ()
    related: tuple[Pointer, ...] = ()
    subjects: tuple[Pointer, ...] = ()
    others: tuple[str, ...] = ()
    """Files that are only linked."""

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(entry.notes[0].path for entry in self.entries))

    def inputs(self, library: MaskedNotes) -> str:
        """A hash of everything that `render` reads."""
        documents = library.memory.documents
        paths = (*self.files, *(item.path for item in self.past))
        named = (*self.others, *(file for page in self.subjects for file in page.files))
        return digest(
            FORMAT,
            *library.secrets,
            self,
            *(path in documents and documents[path].checksum for path in paths),
            *map(library.file_label, named),
        )


def render(page: Page, library: MaskedNotes) -> str:
    return sealed("\n\n".join(filter(None, _Writer(page, library).parts())))


class _Writer:
    def __init__(self, page: Page, library: MaskedNotes) -> None:
        self.page, self.library, self.memory = page, library, library.memory

    def parts(self) -> Iterator[str]:
        page = self.page
        yield f"# {plain(page.title)}"
        yield page.remark
        yield _section("Subjects", list(map(self._subject, page.subjects)))
        shown, items = page.entries[-MOST_ENTRIES:], defaultdict(list)
        for entry in shown:
            text = self.library.markdown(entry.notes)
            heading = sections.DOUBTED if entry.doubted else sections.heading_for(text)
            items[heading].append(self._entry(entry, text))
        for heading in filter(items.get, sections.HEADINGS):
            yield "\n".join([f"## {heading}", "", *items[heading]])
        cited = {entry.notes[0].path for entry in shown}
        others = [*page.others, *(file for file in page.files if file not in cited)]
        yield _section("Other notes", self._cited(others))
        history = list(map(self._past, page.past[:MOST_PAST]))
        yield _section("What changed", history, len(page.past) - MOST_PAST)
        yield _section("Already loaded", list(self._loaded()))
        yield _section("Related pages", [self._link(p.title, p.path) for p in page.related])

    def _entry(self, entry: Entry, text: str) -> str:
        note = entry.notes[0]
        lead = ["**Doubted, check before use:**"] if entry.doubted else []
        # Without its headings, a part of a file might seem to say something else.
        if context := self.library.context(note):
            lead.append(f"**{plain(' › '.join(context))}:**")
        (citation,) = self._cited([note.path])
        citation += f", {entry.stamp}" if entry.stamp else ""
        return bullet(text, citation, " ".join(lead), sections.is_useful)

    def _past(self, item: Past) -> str:
        when = f"{item.until}: " if item.until else ""
        old, new = (inline(self.library.mask(text)) for text in (item.old, item.new))
        line = f"{when}“{old}” **no longer holds**" + (", as it was wrong." if item.wrong else ".")
        document = self.memory.documents.get(item.path)
        if not document or document.is_page:
            return f"{line} Its note was removed."
        if not item.new:
            line += " It was withdrawn."
        elif normal(item.new) in normal(document.text):
            line += f" Now: “{new}”"
        return f"{line} ({self._cited([item.path])[0]})"

    def _subject(self, pointer: Pointer) -> str:
        labels = [plain(self.library.file_label(file)) for file in pointer.files[:MOST_NAMED]]
        more = f"; and {len(pointer.files) - MOST_NAMED} more" if pointer.files[MOST_NAMED:] else ""
        return f"{self._link(pointer.title, pointer.path)}: {'; '.join(labels)}{more}"

    def _loaded(self) -> Iterator[str]:
        for path in dict.fromkeys(pointer.path for pointer in self.page.loaded):
            titles = [f"“{plain(p.title)}”" for p in self.page.loaded if p.path == path and p.title]
            link = self._link(self.library.mask(PurePosixPath(path).name), path)
            yield f"{link}, under {', '.join(titles[:MOST_NAMED])}" if titles else link

    def _cited(self, paths: Sequence[str]) -> list[str]:
        return [self._link(self.library.file_label(path), path) for path in paths]

    def _link(self, title: str, path: str) -> str:
        root = self.memory.layout.root.as_posix()
        return f"[{plain(title) or 'note'}]({address(path, self.page.path, root)})"


def _section(heading: str, lines: Sequence[str], hidden: int = 0) -> str:
    lines = [*lines, f"And {hidden} earlier."] if hidden > 0 else lines
    return "\n".join([f"## {heading}", "", *(f"- {line}" for line in lines)]) if lines else ""
