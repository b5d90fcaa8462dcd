"""Lay the wiki out: what each page holds, and which pages link to which."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from consolidation.memory.links import links
from consolidation.memory.notes import Note
from consolidation.stages.wiki.files import was_edited
from consolidation.stages.wiki.grouping import Grouping
from consolidation.stages.wiki.page import Page, Pointer
from consolidation.stages.wiki.record import Past, Record
from consolidation.stages.wiki.subjects import has_true_overview

INDEX_TITLE = "Wiki"


class Outline:
    def __init__(self, grouping: Grouping, record: Record, index: str) -> None:
        self.library, self.record, self.index_path = grouping.library, record, index
        living = sorted(grouping.living(), key=lambda s: (s.loose, s.title.casefold()))
        self.subjects = {subject.path: subject for subject in living}
        self._past = grouping.histories()
        self.pages: dict[str, Page] = {}
        """Each subject's page, without its links to other pages."""
        for path, subject in self.subjects.items():
            notes = [note for passage in subject.passages(self.library) for note in passage.notes]
            page = self._page(path, subject.title, notes, self._past[path])
            is_true = has_true_overview(self.library, record, subject)
            self.pages[path] = replace(page, overview=subject.overview * is_true)
        self._related = self._relations()

    @property
    def paths(self) -> set[str]:
        """The pages that the notes call for."""
        return {*self.pages, self.index_path} if self.library.notes else set()

    def page(self, path: str, there: Collection[str]) -> Page:
        """One of `paths`, with links to those pages that are `there`."""
        if path == self.index_path:
            return self._index(there)
        sources = (other for other, related in self._related.items() if path in related)
        return replace(
            self.pages[path],
            related=self._pointers(self._related[path], there),
            backlinks=self._pointers((p for p in sources if p not in self._related[path]), there),
            index=self.index_path if self.index_path in there else "",
        )

    def _index(self, there: Collection[str]) -> Page:
        notes = () if self.subjects else self.library.notes
        pointers = [
            Pointer(subject.title, path, tuple(subject.about), self._missed(path))
            if path in there
            else Pointer(subject.title, "", notes=self.pages[path].files)
            for path, subject in self.subjects.items()
        ]
        page = self._page(self.index_path, INDEX_TITLE, notes, self._past[""])
        return replace(page, subjects=tuple(pointers), visits=page.visits if notes else ())

    def _missed(self, path: str) -> tuple[str, ...]:
        """The note files that an edited page does not lead to, though they are its own."""
        text = self.library.memory.pages.get(path)
        if text is None or not was_edited(text):
            return ()
        shown = {link.target for link in links(text, path)}
        return tuple(file for file in self.pages[path].files if file not in shown)

    def _page(self, path: str, title: str, notes: Sequence[Note], past: Sequence[Past]) -> Page:
        return Page(
            path,
            title,
            notes=tuple(notes),
            doubted=tuple(note.id for note in notes if self.record.doubts(note)),
            past=tuple(past),
            visits=tuple(self.record.visits(notes, past)),
        )

    def _pointers(self, paths: Iterable[str], there: Collection[str]) -> tuple[Pointer, ...]:
        return tuple(Pointer(self.pages[path].title, path) for path in paths if path in there)

    def _relations(self) -> dict[str, list[str]]:
        """Pages that are alike, and pages that hold a note to which one of this page links."""
        homes = defaultdict(list)
        for path, page in self.pages.items():
            for file in page.files:
                homes[file].append(path)
        found = {}
        for path, page in self.pages.items():
            files = {file for note in page.notes for file in self.library.linked(note)}
            related = {homes[file][0] for file in files if len(homes[file]) == 1}
            related.update(self.subjects[path].related)
            found[path] = [other for other in self.pages if other in related and other != path]
        return found
