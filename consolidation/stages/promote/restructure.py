"""Push an index's prose and overlong lines down into notes, when the budget needs it."""

from collections.abc import Sequence
from dataclasses import replace

from consolidation.changes.model import Draft
from consolidation.engines.desk import Desk
from consolidation.engines.protocol import Engine
from consolidation.memory import Memory
from consolidation.stages.promote.board import Board
from consolidation.stages.promote.choice import Item
from consolidation.stages.promote.declined import unless_declined
from consolidation.stages.promote.drafting import own_lines
from consolidation.stages.promote.hooks import LONGEST_LINE, SHORTEST_HOOK
from consolidation.stages.promote.mending import Mend
from consolidation.stages.promote.pending import RESTRUCTURE_SLOT, Pending
from consolidation.stages.promote.plan import Plan, plan, with_wording
from consolidation.stages.promote.survey import Survey, has_list
from consolidation.store import listing
from consolidation.store.database import open_store


def restructuring(
    desk: Desk, engine: Engine, pending: Pending, mends: Sequence[Mend]
) -> Draft | None:
    """One change that makes the whole index fit and mends it, if moving lines would not do."""
    if desk.memory.layout.block or not has_list(desk.memory) or _has_only_short_lines(desk.memory):
        return None
    survey = Survey(desk.scope, desk.memory)
    deep = plan(Board(survey, pending, mends, deep=True))
    if not (deep.fits and (deep.moved or deep.pushed_down)):
        return None
    if not deep.over and not _rules(deep) - _rules(plan(Board(survey, pending, mends, deep=False))):
        return None  # The user's text fits, and makes way only for a pin or a standing rule.
    final, draft = unless_declined(_sparing(with_wording(desk, engine, deep)), RESTRUCTURE_SLOT)
    with open_store(desk.scope) as db:
        listing.add_own_lines(db, own_lines(final))
    return draft


def _has_only_short_lines(memory: Memory) -> bool:
    """Then there is nothing to push down, and no note needs ranking to know it."""
    index = memory.documents.get(memory.layout.index or "")
    if not index:
        return True
    short = {
        index.text[entry.start : entry.end].rstrip()
        for entry in index.entries
        if entry.target in memory.versions
        and (entry.end - entry.start <= LONGEST_LINE or len(entry.hook) <= SHORTEST_HOOK)
    }
    lines = (line.rstrip() for line in index.text.split("\n"))
    return all(line in short or not line or line.startswith("#") for line in lines)


def _rules(planned: Plan) -> set[str]:
    return {item.note for item in planned.promoted if item.rank.pinned or item.rank.rule}


def _sparing(planned: Plan) -> Plan:
    """A line that a pending change edits stays for now. Promote demotes it afterwards."""
    board = planned.board

    def is_busy(item: Item) -> bool:
        return board.pending.edits(board.index.path, item.piece.start, item.piece.end)

    spared = {item: item.text for item in planned.demoted if is_busy(item)}
    return replace(planned, chosen=planned.chosen | spared)
