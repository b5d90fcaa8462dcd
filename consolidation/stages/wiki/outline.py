"""Lay the wiki out: what each page holds, and which pages link to which."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from consolidation.memory.links import links
from consolidation.memory.notes import Note
from consolidation.stages.wiki.files import was_edited
from consolidation.stages.wiki.page import Entry, Page, Pointer
from consolidation.stages.wiki.passages import MaskedNotes, Passage
from consolidation.stages.wiki.record import Past, Record
from consolidation.stages.wiki.subjects import Subject
from consolidation.stages.wiki.vocabulary import holds, telling
from consolidation.text.words import is_literal, normal

INDEX_TITLE = "Wiki"


class Outline:
    def __init__(
        self, library: MaskedNotes, subjects: Sequence[Subject], record: Record, index: str
    ) -> None:
        self.library, self.record, self.index_path = library, record, index
        living = (subject for subject in subjects if subject.has_page(library))
        self.subjects = {s.path: s for s in sorted(living, key=lambda s: s.title.casefold())}
        past = self._past = self._histories()
        self.pages = {
            path: Page(
                path,
                subject.title,
                entries=tuple(self._entries(subject.passages(library))),
                past=tuple(past[path]),
                loaded=self._loaded(subject.name or subject.title),
            )
            for path, subject in self.subjects.items()
        }
        """Each subject's page, without its links to other pages."""
        self._homes: dict[str, list[str]] = defaultdict(list)
        for path, page in self.pages.items():
            for file in page.files:
                self._homes[file].append(path)
        self.others = tuple(file for file in library.files if file not in self._homes)
        """The files that are neither loaded nor on a page."""

    @property
    def paths(self) -> set[str]:
        return {*self.pages, self.index_path}

    def page(self, path: str, there: Collection[str]) -> Page:
        """One of `paths`, with links to those pages that are `there`."""
        if path == self.index_path:
            return self._index(there)
        page = self.pages[path]
        linked = {f for e in page.entries for note in e.notes for f in self.library.linked(note)}
        related = {homes[0] for file in linked if len(homes := self._homes.get(file, [])) == 1}
        pointers = (Pointer(self.pages[p].title, p) for p in sorted(related - {path}) if p in there)
        return replace(page, related=tuple(pointers))

    def _index(self, there: Collection[str]) -> Page:
        """Where there is no subject, it shows the notes itself."""
        if not self.pages:
            entries = tuple(self._entries(self.library.passages.values()))
            return Page(self.index_path, INDEX_TITLE, entries=entries, past=tuple(self._past[""]))
        pointers = tuple(
            Pointer(page.title, path, page.files)
            for path, page in self.pages.items()
            if path in there
        )
        missed = (file for path in self.pages for file in self._missed(path, there))
        others = tuple(dict.fromkeys((*self.others, *missed)))
        return Page(self.index_path, INDEX_TITLE, subjects=pointers, others=others)

    def _missed(self, path: str, there: Collection[str]) -> Iterator[str]:
        """A page's own files that it does not lead to, since it is edited or is not there."""
        text = self.library.memory.pages.get(path)
        if path not in there or (text and was_edited(text)):
            shown = {link.target for link in links(text or "", path)}
            yield from (file for file in self.pages[path].files if file not in shown)

    def _entries(self, passages: Iterable[Passage]) -> Iterator[Entry]:
        for passage in sorted(passages, key=lambda p: (p.path, p.notes[0].start)):
            for doubted, group in groupby(passage.notes, self.record.doubts):
                notes = tuple(group)
                stamp = "" if doubted else self.record.stamp(notes)
                yield Entry(notes, tuple(note.id for note in notes), doubted, stamp)

    def _loaded(self, name: str) -> tuple[Pointer, ...]:
        """The sections of loaded files that have the name as a heading, or the file or code."""
        library, key = self.library, telling(name)
        is_code = is_literal(name) and not name.isalnum()
        found = {
            Pointer(section.heading, section.path)
            for section in library.loaded
            if holds(section.terms, key) or (is_code and name in section.text)
        }
        return tuple(sorted(found, key=lambda pointer: (pointer.path, pointer.title)))

    def _histories(self) -> dict[str, list[Past]]:
        """By the page that has the corrected note, or else whose name the old claim has."""
        homes = {key: path for path, subject in self.subjects.items() for key in subject.members}
        notes: dict[str, list[tuple[Note, str]]] = defaultdict(list)
        for key in homes.keys() & self.library.passages.keys():
            passage = self.library.passages[key]
            notes[passage.path] += [(note, homes[key]) for note in passage.notes]
        names = {path: telling(subject.name) for path, subject in self.subjects.items()}
        found = defaultdict(list)
        for item in self.record.past:
            if self.library.is_loaded(item.path):
                continue
            new, terms = normal(item.new), telling(item.old)
            holding = sorted(p for note, p in notes[item.path] if new and new in normal(note.text))
            naming = (path for path, name in names.items() if holds(terms, name))
            home = homes.get(self.library.key_of(item.path)) or next(iter(holding or naming), "")
            found[home].append(item)
        return found
