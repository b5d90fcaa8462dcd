"""Apply or undo a change together with its own pages and lines, as one write (rule 8).

Nothing is ranked or grouped here. A change of the wiki or the list that still waits for review is
amended, so that it shows what it would now do.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from consolidation.changes import log, proposals, writer
from consolidation.changes.edits import paths_of
from consolidation.changes.model import LIST_SLOT, PAGE_SLOT, Change, Edit, Kind, Status
from consolidation.changes.plan import Preview, edits_between
from consolidation.errors import ConflictError
from consolidation.gc_tuning import rare_collections
from consolidation.memory import Memory
from consolidation.memory.hosts.layout import layout_of
from consolidation.night_context import NightContext
from consolidation.scope import Scope
from consolidation.stages.promote.lines import own_line_edits, wiki_link_edits
from consolidation.stages.wiki.files import index_path, page_edits, was_edited
from consolidation.stages.wiki.outline import outline_of, updated_pages
from consolidation.store import runs
from consolidation.store.database import database_path, open_store


@contextmanager
def deciding(scope: Scope) -> Iterator["DecisionBatch"]:
    """Hold the store for some decisions, and afterwards amend the changes that still wait."""
    with open_store(scope), rare_collections():
        writer.recover(scope)
        decisions = DecisionBatch(with_kept_budget(scope))
        try:
            yield decisions
        finally:
            decisions.amend_waiting()


def with_kept_budget(scope: Scope) -> Scope:
    """Return the scope with the budget of its latest night, unless it sets one itself."""
    if scope.options.set_budget is not None or not database_path(scope).exists():
        return scope
    with open_store(scope) as db:
        budget = runs.last_budget(db)
    return scope.with_options(budget=budget)


class DecisionBatch:
    """Applies and undoes changes, and tracks what that means for the pending wiki and list."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.context, self.layout = scope, NightContext(scope, ""), layout_of(scope)
        self._lists = list(filter(None, (self.layout.index, self.layout.overflow)))
        self._changed: set[str] = set()
        self._added: list[str] = []
        """The files that these decisions changed, and the notes that they added."""
        self._is_decided = False
        with open_store(scope) as db:
            waiting = log.pending(db, [Kind.PAGE, Kind.INJECT])
        self._wiki = next((change for change in waiting if change.slot == PAGE_SLOT), None)
        self._list = next((c for c in waiting if c.slot.startswith(LIST_SLOT)), None)
        self._edited_pages = [c for c in waiting if c not in (self._wiki, self._list)]
        self._list_preview: Preview | None = None
        """The list's files as its pending change would leave them."""
        with suppress(ConflictError):
            if self._list:
                preview = Preview(self.layout).holding(self._lists)
                self._list_preview = preview.edited(self._list.edits, follow_moves=False)
        if self._wiki:
            self._outline = outline_of(self.scope, self.context.memory)
            pages = {**self.context.memory.pages, **{e.path: e.new for e in self._wiki.edits}}
            self._pages = {p: text for p, text in pages.items() if text and p not in self._lists}

    def apply(self, change: Change, run: str | None = None) -> Change:
        """Apply a change. A conflict writes nothing, and shows in the result's status."""
        more: list[Edit] = []
        with suppress(ConflictError):  # The writer meets it again, and records it.
            more = self._dependent_edits(change, change.edits)
        done = writer.apply(self.scope, change, run, more)
        return self._record(done, change.edits) if done.status is Status.APPLIED else done

    def undo(self, change: Change) -> Change:
        """Undo a change. Pages and lines that nothing has touched since get their bytes back."""
        dependent = self._dependent_paths(change)
        own = [edit for edit in change.inverse if edit.path not in dependent]
        stored = [edit for edit in change.inverse if edit.path in dependent]
        more: list[Edit] = []
        with suppress(ConflictError):
            more = self._dependent_edits(change, own)
            Preview(self.layout).edited(stored)  # If they no longer fit, they are rendered anew.
            more = [*stored, *(edit for edit in more if edit.path not in paths_of(stored))]
        done = writer.undo(self.scope, change, [*own, *more])
        return self._record(done, own) if done.status is Status.UNDONE else done

    def amend_waiting(self) -> None:
        """Bring the pending changes of the wiki and the list up to date with the decisions."""
        if not self._is_decided:
            return
        with open_store(self.scope) as db:
            for change in self._edited_pages:
                is_pending = log.get(db, change.id).status is Status.PROPOSED
                if is_pending and self._changed.intersection(change.notes):
                    proposals.amend(self.scope, change, ())
        if self._wiki:
            proposals.amend(self.scope, self._wiki, self._wiki_edits(self.context.reload()))
        if self._list:
            proposals.amend(self.scope, self._list, self._list_edits(self.context.reload()))

    def _dependent_paths(self, change: Change) -> set[str]:
        """Return the files that an applied change wrote only to keep them in step with it."""
        if change.slot == PAGE_SLOT:
            return set(paths_of(change.inverse)) if self._creates_wiki(change) else set(self._lists)
        own = set(paths_of(change.edits))
        if own.intersection(self._lists):
            own.update(self._lists)
        return set(paths_of(change.inverse)) - own

    def _creates_wiki(self, change: Change) -> bool:
        index = index_path(self.context.memory)
        return any(edit.old is None and edit.path == index for edit in change.edits)

    def _dependent_edits(self, change: Change, own: Sequence[Edit]) -> list[Edit]:
        """Return the edits to pages and lines that follow from a change's `own` edits."""
        is_undo, wiki_folder = change.status is Status.APPLIED, self.layout.wiki
        if change.slot == PAGE_SLOT:
            if not (is_undo and self._creates_wiki(change)):
                return []
            memory = self.context.reload()
            ours = (path for path, text in memory.pages.items() if not was_edited(text))
            removals = page_edits(memory, dict.fromkeys(ours))
            return [*removals, *wiki_link_edits(self.scope, memory, False)]
        has_wiki = wiki_folder and (self.layout.root / wiki_folder).is_dir()
        if not has_wiki and change.kind is not Kind.ADD:
            return []
        before = self.context.reload()
        after = Preview(self.layout).edited(own).over(before)
        found, paths = [], paths_of(own)
        if change.kind is Kind.ADD and set(self._lists).isdisjoint(paths):
            found += own_line_edits(self.scope, after, paths, () if is_undo else paths)
        if before.pages:
            outlines = outline_of(self.scope, before), outline_of(self.scope, after, change)
            edited = page_edits(before, updated_pages(*outlines, before.pages))
            found += (edit for edit in edited if edit.path not in paths)
        return found

    def _record(self, change: Change, own: Sequence[Edit]) -> Change:
        """Record what a decision means for the changes that wait, and return its change."""
        self._is_decided = True
        self._changed.update(paths_of(own), change.notes if change.kind is Kind.FLAG else ())
        if change.kind is Kind.ADD and change.status is Status.APPLIED:
            self._added += paths_of(own)
        if self._wiki and change.slot == PAGE_SLOT:
            if change.id != self._wiki.id:
                proposals.amend(self.scope, self._wiki, ())
            self._wiki = None
        if self._list and change.id == self._list.id:
            self._list = None
        elif self._list_preview and change.kind is not Kind.PAGE:
            try:
                listed = [edit for edit in own if edit.path in self._lists]
                self._list_preview = self._list_preview.edited(listed)
            except ConflictError:
                self._list_preview = None
        return change

    def _wiki_edits(self, memory: Memory) -> list[Edit]:
        """Return the edits that the pending change of the wiki should have now."""
        texts = updated_pages(self._outline, outline_of(self.scope, memory), self._pages)
        wanted = dict.fromkeys(memory.pages) | self._pages | texts
        kept = {path for path, text in memory.pages.items() if was_edited(text)}
        changed = page_edits(memory, {p: text for p, text in wanted.items() if p not in kept})
        has_wiki = bool(wanted.get(self._outline.index_path))
        return changed and [*changed, *wiki_link_edits(self.scope, memory, has_wiki)]

    def _list_edits(self, memory: Memory) -> list[Edit]:
        """Return the edits that the pending change of the list should have now."""
        if not (preview := self._list_preview):
            return []
        own = own_line_edits(self.scope, preview.over(memory), self._changed, self._added)
        preview = preview.edited(own, follow_moves=False)
        link = wiki_link_edits(self.scope, preview.over(memory), index_path(memory) in memory.pages)
        after = preview.edited(link, follow_moves=False).over(memory)
        return edits_between(memory, after, self._lists[::-1])
