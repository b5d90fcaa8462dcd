"""Everything that the list is chosen from, read in one short visit to the store."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from consolidation.changes import log
from consolidation.changes.model import LIST_SLOT, Change, Kind, Status
from consolidation.memory import Memory
from consolidation.scope import Scope
from consolidation.stages.promote.budget import Budget, Size
from consolidation.stages.promote.hooks import LONGEST_LINE
from consolidation.stages.promote.offers import Offers
from consolidation.stages.promote.outline import Piece
from consolidation.stages.promote.ranking import Ranking
from consolidation.stages.promote.reach import Reach
from consolidation.stages.wiki.files import index_path
from consolidation.store import listing
from consolidation.store.database import open_store


@dataclass(frozen=True)
class Declined:
    """What rejected and undone changes would have done to the list (rule 9)."""

    refused: set[str]
    """The lines that they would have added."""
    kept: set[str]
    """The lines that they would have taken out."""
    time: datetime
    """Of the latest decision."""


class PromoteInputs:
    def __init__(self, scope: Scope, memory: Memory) -> None:
        self.scope, self.memory, path = scope, memory, memory.layout.index or ""
        self.budget, self.reach = Budget(memory, scope.options), Reach(memory)
        may_have_wiki = memory.notes and (scope.options.render_wiki or memory.pages)
        self.wiki = index_path(memory) if may_have_wiki else None
        self.slot = LIST_SLOT + path + f"@{scope.options.budget}" * self.budget.is_set
        """What was declined under one budget is asked again under another."""
        with open_store(scope) as db:
            self.pending = [change for change in log.pending(db) if not change.derived]
            self.ranking = Ranking(scope, db, memory, self.pending)
            self.own_lines = listing.own_lines(db)
            self.restructured = listing.was_restructured(db)
            declined = log.listed(db, [Status.REJECTED, Status.UNDONE], [Kind.INJECT])
            doubted = (
                memory.claims.get(k)
                for c in log.listed(db, [Status.APPLIED], [Kind.FLAG])
                for k in c.claims
            )
        self.declined = _declined(
            [c for c in declined if "@" not in c.slot or c.slot == self.slot], path
        )
        self._doubted = [
            claim.start
            for claim in doubted
            if claim and claim.path == claim.note.partition("#")[0] == path
        ]

    @cached_property
    def offers(self) -> Offers:
        return Offers(self.scope, self.ranking)

    @cached_property
    def growth(self) -> Size:
        """The most that accepting the pending changes would add to the list."""
        added = sum(change.kind is Kind.ADD for change in self.pending)
        own = (e for c in self.pending for e in c.edits if e.path == self.memory.layout.index)
        longer = sum(max(len(e.new or "") - len(e.old or ""), 0) for e in own)
        return Size(min(longer + added * LONGEST_LINE, self.budget.limit.bytes // 5), added)

    def is_doubted(self, piece: Piece) -> bool:
        """Whether the piece holds a claim with an accepted flag, which a move would lose."""
        return any(piece.start <= start < piece.end for start in self._doubted)


def _declined(changes: list[Change], path: str) -> Declined:
    def lines(texts: Iterable[str | None]) -> set[str]:
        return {line.strip() for text in texts for line in (text or "").split("\n")} - {""}

    edits = [edit for change in changes for edit in change.edits if edit.path == path]
    old, new = lines(edit.old for edit in edits), lines(edit.new for edit in edits)
    times = (change.decided_at or change.proposed_at for change in changes)
    return Declined(new - old, old - new, max(times, default=datetime.min.replace(tzinfo=UTC)))
