"""What was proposed, applied and declined for each page, and the change that it needs now."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from consolidation.changes import edits, log
from consolidation.changes.model import PAGE_SLOT, REFRESH, Change, Draft, Hold, Kind, Status
from consolidation.memory import Memory
from consolidation.memory.links import links
from consolidation.stages.wiki.files import handwritten, seal_of, was_edited, with_handwritten
from consolidation.store import changes
from consolidation.store import wiki as table
from consolidation.store.database import Database

_DECLINED = (Status.REJECTED, Status.UNDONE)


class Ledger:
    def __init__(self, db: Database, memory: Memory) -> None:
        self.memory = memory
        self._statuses = changes.slots(db, PAGE_SLOT, REFRESH)
        self._waiting: dict[str, Change] = {}
        self._declined: dict[str, list[Change]] = defaultdict(list)
        for change in log.listed(db, [Status.PROPOSED, *_DECLINED], [Kind.PAGE]):
            path = change.slot.removeprefix(PAGE_SLOT)
            if change.status is not Status.PROPOSED:
                self._declined[path].append(change)
            elif change.edits:
                self._waiting[path] = change
        self.edited = {path for path, text in memory.pages.items() if was_edited(text)}
        self._written = {path: table.written(db, PAGE_SLOT + path) for path in self.edited}

    def is_new(self, path: str) -> bool:
        """Whether the page is news to a wiki that a person has accepted."""
        accepted = any(Status.APPLIED in statuses for statuses in self._statuses.values())
        statuses = self._statuses.get(PAGE_SLOT + path)
        return accepted and (statuses is None or Status.APPLIED in statuses)

    def is_unwanted(self, path: str, targets: Collection[str]) -> bool:
        """Whether a person declined to have this page, when it linked all that it would now."""
        declined = () if path in self.memory.pages else self._declined.get(path, ())
        texts = (edit.new or "" for c in declined for edit in c.edits if edit.old is None)
        return any({link.target for link in links(text, path)} >= {*targets} for text in texts)

    def was_declined(self, path: str) -> bool:
        return path in self._declined

    def stays_behind(self, draft: Draft, author: str) -> bool:
        """Whether the draft will not be applied, so that its page stays as it is."""
        declined = self._declined.get(draft.slot.removeprefix(PAGE_SLOT), ())
        barring = (c for c in declined if author != REFRESH or c.status is Status.REJECTED)
        return draft.hold is Hold.ALWAYS or any(c.edits == draft.edits for c in barring)

    def has(self, path: str, seal: str) -> bool:
        """Whether the page on disk is the one with this seal, apart from a person's edits."""
        return path in self.memory.pages and seal_of(self.memory.pages[path]) == seal

    def waiting(self, path: str, seal: str) -> Change | None:
        """The pending change that turns the page, as it is now, into the one with this seal."""
        change = self._waiting.get(path)
        fits = change and change.edits[0].old == self.memory.pages.get(path)
        return change if change and fits and seal_of(change.edits[0].new or "") == seal else None

    def writing(self, path: str, title: str, text: str, notes: Sequence[str]) -> Draft:
        document, hold = self.memory.documents.get(path), Hold.NONE
        if document is None:
            edit, reason = edits.create(path, text), f"Adds the wiki page “{title}”."
        else:
            reason = f"Brings the wiki page “{title}” up to date with the notes."
            if path in self.edited:
                own = handwritten(document.text, self._written[path] or text)
                text, hold = with_handwritten(text, own), Hold.ALWAYS
                reason += " Someone edited the page. The lines that they wrote move to its end."
            edit = edits.replace_span(document, 0, len(document.text), text)
        return Draft(
            kind=Kind.PAGE,
            slot=PAGE_SLOT + path,
            reason=reason,
            notes=tuple(notes),
            edits=(edit,),
            hold=hold,
        )

    def removal(self, path: str) -> Draft:
        return Draft(
            kind=Kind.PAGE,
            slot=PAGE_SLOT + path,
            reason=f"Removes {path}, which has no notes left to show.",
            edits=(edits.delete(self.memory.documents[path]),),
        )
