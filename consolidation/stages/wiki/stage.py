"""Group the notes into subjects, and propose each page that differs from what is on disk."""

import posixpath
from collections.abc import Iterator

from pydantic import TypeAdapter

from consolidation.changes.model import PAGE_SLOT, REFRESH, Change, Draft, Kind
from consolidation.engines.desk import Desk
from consolidation.engines.protocol import Engine
from consolidation.memory.links import links
from consolidation.options import Options
from consolidation.stages.dating import record_claims
from consolidation.stages.wiki.files import index_path, seal_of, title_of
from consolidation.stages.wiki.grouping import Grouping
from consolidation.stages.wiki.ledger import Ledger
from consolidation.stages.wiki.naming import Naming
from consolidation.stages.wiki.outline import Outline
from consolidation.stages.wiki.page import Page, render
from consolidation.stages.wiki.passages import Library
from consolidation.stages.wiki.record import Record
from consolidation.stages.wiki.subjects import Subject, taken_up
from consolidation.store import wiki as table
from consolidation.store.database import open_store

_SUBJECTS = TypeAdapter(list[Subject])


def wiki(desk: Desk, engine: Engine) -> list[Change]:
    memory, index = desk.memory, index_path(desk.memory)
    if index is None:
        return []
    with open_store(desk.scope) as db:
        record_claims(db, memory)  # A page names the sessions behind what was just written, too.
        stored, record, ledger = table.subjects(db), Record(db), Ledger(db, memory)
    library, subjects = (
        Library(memory, desk.scope.options.redact),
        _SUBJECTS.validate_python(stored),
    )
    on_disk = [path for path in memory.pages if posixpath.dirname(path) == memory.layout.wiki]
    unknown = set(on_disk) - {index, *(subject.path for subject in subjects)}
    subjects += list(taken_up(library, subjects, sorted(unknown)))

    grouping = Grouping(desk, library, subjects, record.past)
    grouping.settle()
    Naming(desk, engine, grouping, record).settle()
    grouping.relate()
    outline = Outline(grouping, record, index)
    drafts = list(_Drafting(desk, outline, ledger).drafts(on_disk))

    before = {row["path"]: row for row in stored}
    after = {row["path"]: row for row in _SUBJECTS.dump_python(subjects) if row["path"]}
    if after != before and not desk.focus.dry_run:
        changed = {path: row for path, row in after.items() if row != before.get(path)}
        with open_store(desk.scope) as db:
            table.save(db, changed, before.keys() - after.keys())
    return desk.propose(drafts, replacing=PAGE_SLOT)


class _Drafting:
    """A page on disk links only to pages that are there too, or that are applied along with it.

    A page that is only proposed links to all the others. If it is applied without them, the
    refresh that follows takes those links out until they are.
    """

    def __init__(self, desk: Desk, outline: Outline, ledger: Ledger) -> None:
        self.outline, self.ledger, self.library = outline, ledger, outline.library
        self.memory, self.author, index = desk.memory, desk.author, outline.index_path
        pages = outline.pages
        self.wanted = {p for p, page in pages.items() if not ledger.is_unwanted(p, page.files)}
        returning = any(ledger.was_declined(p) for p in self.wanted - self.memory.pages.keys())
        targets = pages.keys() or {note.path for note in self.memory.notes}
        if targets and (returning or not ledger.is_unwanted(index, targets)):
            self.wanted.add(index)
        self.wanted -= self.memory.unread
        applies = _applies_pages(desk.scope.options)
        self.certain = {
            path
            for path in self.wanted
            if path in self.memory.pages
            or (ledger.is_new(path) if desk.author == REFRESH else applies)
        }

    def drafts(self, on_disk: list[str]) -> Iterator[Draft]:
        """New pages, then the index, then removals: no link leads nowhere in between."""
        outline, missed = self.outline, {}
        for path in sorted(self.wanted & outline.pages.keys(), key=lambda p: (p in on_disk, p)):
            page = outline.linked(path, self._there(path))
            if draft := self._draft(page, outline.subjects[path]):
                yield draft
                if self.ledger.stays_behind(draft, self.author):
                    missed[path] = self._missed(page)
            elif path in self.ledger.edited:
                missed[path] = self._missed(page)
        if (index := outline.index_path) in self.wanted:
            yield from filter(None, [self._draft(outline.index(self._there(index), missed))])
        for path in (path for path in on_disk if path not in self.wanted):
            if path in self.ledger.edited:
                title = self.library.mask(title_of(self.memory.pages[path]))
                page = Page(path, title, "No note is left on this subject.")
                yield from filter(None, [self._draft(page)])
            else:
                yield self.ledger.removal(path)

    def _there(self, source: str) -> set[str]:
        return self.certain if source in self.certain else self.wanted

    def _missed(self, page: Page) -> list[str]:
        shown = {link.target for link in links(self.memory.pages.get(page.path, ""), page.path)}
        return [file for file in page.files if file not in shown]

    def _draft(self, page: Page, subject: Subject | None = None) -> Draft | None:
        """A page is not rendered again while nothing that it is made from has changed."""
        ledger = self.ledger
        if subject:
            inputs = page.inputs(self.library)
            if subject.rendered_for == inputs:
                if ledger.has(page.path, subject.seal):
                    return None
                if waiting := ledger.waiting(page.path, subject.seal):
                    return waiting
            subject.rendered_for = inputs
        text = render(page, self.library)
        if subject:
            subject.seal = seal_of(text)
        if ledger.has(page.path, seal_of(text)):
            return None
        return ledger.writing(page.path, page.title, text, page.files)


def _applies_pages(options: Options) -> bool:
    return options.apply != "none" or bool(options.policy and Kind.PAGE in options.policy.kinds)
