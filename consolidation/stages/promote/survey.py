"""Everything that the list is chosen from, read in one short visit to the store."""

from functools import cached_property

from consolidation.changes import log
from consolidation.changes.model import Change, Kind, Status
from consolidation.memory import Memory
from consolidation.scope import Scope
from consolidation.stages.promote.budget import Budget
from consolidation.stages.promote.offers import Offers
from consolidation.stages.promote.ranking import Ranking
from consolidation.store import listing
from consolidation.store.database import open_store


def has_list(memory: Memory) -> bool:
    """Whether the host has a list, and its files are missing or else could be read."""
    layout = memory.layout
    if not layout.index or (layout.block and layout.index not in memory.documents):
        return False
    return all(
        (path in memory.documents and path not in memory.pages)
        or not ((layout.root / path).exists() or (layout.root / path).is_symlink())
        for path in filter(None, (layout.index, layout.overflow))
    )


class Survey:
    def __init__(self, scope: Scope, memory: Memory) -> None:
        self.scope, self.memory = scope, memory
        self.budget = Budget(memory, scope.options.budget)
        with open_store(scope) as db:
            self.pending: list[Change] = [c for c in log.pending(db) if not c.derived]
            self.ranking = Ranking(scope, db, memory, self.pending)
            self.own_lines = listing.own_lines(db)
            self.restructured = listing.was_restructured(db)
            self.section_files = listing.section_files(db)
            self.declined = log.listed(db, [Status.REJECTED, Status.UNDONE], [Kind.INJECT])

    @cached_property
    def offers(self) -> Offers:
        return Offers(self.scope, self.ranking)
