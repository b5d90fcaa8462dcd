"""Apply or undo a change together with its own pages and lines, as one write (rule 8).

Nothing is ranked or grouped here. A change of the wiki or the list that still waits for review is
amended, so that it shows what it would now do.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from consolidation.changes import log, proposals, writer
from consolidation.changes.edits import paths_of
from consolidation.changes.model import LIST_SLOT, PAGE_SLOT, Change, Edit, Kind, Status
from consolidation.changes.preview import Preview, edits_between
from consolidation.errors import ConflictError
from consolidation.gc_tuning import rare_collections
from consolidation.memory import Memory
from consolidation.memory.layout import layout_of
from consolidation.night_context import NightContext
from consolidation.scope import Scope
from consolidation.stages.promote import following as lines
from consolidation.stages.wiki import following as wiki
from consolidation.stages.wiki.files import index_path, was_edited
from consolidation.store import runs
from consolidation.store.database import database_path, open_store


@contextmanager
def deciding(scope: Scope) -> Iterator["Decisions"]:
    """Hold the store for some decisions, and then amend what waits."""
    with open_store(scope), rare_collections():
        writer.recover(scope)
        decisions = Decisions(with_kept_budget(scope))
        try:
            yield decisions
        finally:
            decisions.amend_waiting()


def with_kept_budget(scope: Scope) -> Scope:
    """A scope that sets no budget keeps to the one that its latest night was given."""
    if scope.options.set_budget is not None or not database_path(scope).exists():
        return scope
    with open_store(scope) as db:
        budget = runs.last_budget(db)
    return scope.with_options(budget=budget)


class Decisions:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.context, self.layout = scope, NightContext(scope, ""), layout_of(scope)
        self._lists = list(filter(None, (self.layout.index, self.layout.overflow)))
        self._changed: set[str] = set()
        self._added: list[str] = []
        self._is_decided = False
        with open_store(scope) as db:
            waiting = log.pending(db, [Kind.PAGE, Kind.INJECT])
        self._wiki = next((change for change in waiting if change.slot == PAGE_SLOT), None)
        self._list = next((c for c in waiting if c.slot.startswith(LIST_SLOT)), None)
        self._others = [change for change in waiting if change not in (self._wiki, self._list)]
        self._list_preview: Preview | None = None
        with suppress(ConflictError):
            if self._list:
                preview = Preview(self.layout).holding(self._lists)
                self._list_preview = preview.edited(self._list.edits, rehome=False)
        if self._wiki:
            self._outline = wiki.outline_of(self.context, self.context.memory)
            pages = {**self.context.memory.pages, **{e.path: e.new for e in self._wiki.edits}}
            self._pages = {p: text for p, text in pages.items() if text and p not in self._lists}

    def apply(self, change: Change, run: str | None = None) -> Change:
        """A conflict writes nothing, and comes back as the change's status and remark."""
        more: list[Edit] = []
        with suppress(ConflictError):  # The writer meets it again, and records it.
            more = self._following(change, change.edits)
        done = writer.apply(self.scope, change, run, more)
        return self._noted(done, change.edits) if done.status is Status.APPLIED else done

    def undo(self, change: Change) -> Change:
        """Pages and lines that nothing has touched since get back their very bytes."""
        followed = self._followed_paths(change)
        own = [edit for edit in change.inverse if edit.path not in followed]
        stored = [edit for edit in change.inverse if edit.path in followed]
        more: list[Edit] = []
        with suppress(ConflictError):
            more = self._following(change, own)
            Preview(self.layout).edited(stored)
            more = [*stored, *(edit for edit in more if edit.path not in paths_of(stored))]
        done = writer.undo(self.scope, change, [*own, *more])
        return self._noted(done, own) if done.status is Status.UNDONE else done

    def amend_waiting(self) -> None:
        if not self._is_decided:
            return
        with open_store(self.scope) as db:
            for change in self._others:
                is_pending = log.get(db, change.id).status is Status.PROPOSED
                if is_pending and self._changed.intersection(change.notes):
                    proposals.amend(self.scope, change, ())
        if self._wiki:
            proposals.amend(self.scope, self._wiki, self._wiki_edits(self.context.reload()))
        if self._list:
            proposals.amend(self.scope, self._list, self._list_edits(self.context.reload()))

    def _followed_paths(self, change: Change) -> set[str]:
        """The files that an applied change wrote only because they follow it."""
        if change.slot == PAGE_SLOT:
            return set(paths_of(change.inverse)) if self._creates_wiki(change) else set(self._lists)
        own = set(paths_of(change.edits))
        return (
            set(paths_of(change.inverse)) - own - set(self._lists if own & {*self._lists} else ())
        )

    def _creates_wiki(self, change: Change) -> bool:
        return any(
            e.old is None and e.path == index_path(self.context.memory) for e in change.edits
        )

    def _following(self, change: Change, own: Sequence[Edit]) -> list[Edit]:
        """The edits of other files that follow from `own`, which apply or undo the change."""
        is_undo, wiki_folder = change.status is Status.APPLIED, self.layout.wiki
        if change.slot == PAGE_SLOT:
            if not (is_undo and self._creates_wiki(change)):
                return []
            memory = self.context.reload()
            ours = (path for path, text in memory.pages.items() if not was_edited(text))
            removals = wiki.page_edits(memory, dict.fromkeys(ours))
            return [*removals, *lines.wiki_link(self.scope, memory, False)]
        has_wiki = wiki_folder and (self.layout.root / wiki_folder).is_dir()
        if not has_wiki and change.kind is not Kind.ADD:
            return []
        before = self.context.reload()
        after = Preview(self.layout).edited(own).over(before)
        found = []
        if change.kind is Kind.ADD and set(self._lists).isdisjoint(paths_of(own)):
            found += lines.own_lines(
                self.scope, after, paths_of(own), () if is_undo else paths_of(own)
            )
        if before.pages:
            outlines = (
                wiki.outline_of(self.context, before),
                wiki.outline_of(self.context, after, change),
            )
            edited = wiki.page_edits(before, wiki.followed(*outlines, before.pages))
            found += (edit for edit in edited if edit.path not in paths_of(own))
        return found

    def _noted(self, change: Change, own: Sequence[Edit]) -> Change:
        """Remember a decision for the changes that wait."""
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
                self._list_preview = self._list_preview.edited(
                    [e for e in own if e.path in self._lists]
                )
            except ConflictError:
                self._list_preview = None
        return change

    def _wiki_edits(self, memory: Memory) -> list[Edit]:
        texts = wiki.followed(self._outline, wiki.outline_of(self.context, memory), self._pages)
        wanted = dict.fromkeys(memory.pages) | self._pages | texts
        kept = {path for path, text in memory.pages.items() if was_edited(text)}
        changed = wiki.page_edits(memory, {p: text for p, text in wanted.items() if p not in kept})
        has_wiki = bool(wanted.get(self._outline.index_path))
        return changed and [*changed, *lines.wiki_link(self.scope, memory, has_wiki)]

    def _list_edits(self, memory: Memory) -> list[Edit]:
        if not (preview := self._list_preview):
            return []
        own = lines.own_lines(self.scope, preview.over(memory), self._changed, self._added)
        preview = preview.edited(own, rehome=False)
        link = lines.wiki_link(self.scope, preview.over(memory), index_path(memory) in memory.pages)
        return edits_between(
            memory, preview.edited(link, rehome=False).over(memory), self._lists[::-1]
        )
