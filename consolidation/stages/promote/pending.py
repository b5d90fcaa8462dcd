"""The text that pending changes need, which must not be moved from under them (rule 7)."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from consolidation.changes.anchors import locate
from consolidation.changes.model import Change
from consolidation.errors import ConflictError
from consolidation.memory import Memory

REPAIR_SLOT = "repair:"


class Pending:
    def __init__(self, memory: Memory, changes: Iterable[Change]) -> None:
        self.deleted: set[str] = set()
        self._edited: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._doubted: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for change in changes:
            for claim in filter(None, map(memory.claims.get, change.claims)):
                self._doubted[claim.path].append((claim.start, claim.end))
            for edit in change.edits:
                if edit.new is None:
                    self.deleted.add(edit.path)
                if edit.old and (document := memory.documents.get(edit.path)):
                    with suppress(ConflictError):
                        spot = locate(document.text, edit)
                        left, right = len(edit.before.lstrip()), len(edit.after.rstrip())
                        self._edited[edit.path].append((spot.start - left, spot.end + right))

    def edits(self, path: str, start: float, end: float) -> bool:
        return any(first < end and start < last for first, last in self._edited.get(path, ()))

    def doubts(self, path: str, start: float, end: float) -> bool:
        return any(first < end and start < last for first, last in self._doubted.get(path, ()))
