"""Promote: choose the lines of the list. It moves no note's text, so the wiki stays true."""

from consolidation.changes.model import LIST_SLOT, Change
from consolidation.engines.desk import Desk
from consolidation.engines.protocol import Engine
from consolidation.memory.layout import BLOCK_END, BLOCK_START
from consolidation.memory.parsing import marked_block
from consolidation.stages.promote.board import Board
from consolidation.stages.promote.declined import unless_declined
from consolidation.stages.promote.drafting import own_lines
from consolidation.stages.promote.explanation import host_overflow, refused
from consolidation.stages.promote.mending import orphaned_lines
from consolidation.stages.promote.pending import RESTRUCTURE_SLOT, Pending
from consolidation.stages.promote.plan import Plan, plan, with_wording
from consolidation.stages.promote.survey import Survey, has_list
from consolidation.store import listing
from consolidation.store.database import open_store

_NOTICED = 3


def promote(desk: Desk, engine: Engine) -> list[Change]:
    if desk.focus.dry_run:
        return []
    if not has_list(desk.memory) or _is_mismarked(desk):
        return desk.propose([], replacing=LIST_SLOT)
    survey = Survey(desk.scope, desk.memory)
    first = line_plan(survey)
    path = first.board.index.path
    if cut := host_overflow(survey.budget, path):
        desk.tally.notice(cut)
    if any(change.slot == RESTRUCTURE_SLOT for change in survey.pending):
        return desk.propose([], replacing=LIST_SLOT)  # That change is the whole new list.
    was_declined = any(change.slot == RESTRUCTURE_SLOT for change in survey.declined)
    if not first.fits or (first.over and was_declined and first.board.fixed):
        _notice_excess(desk, survey, path)
        return desk.propose([], replacing=LIST_SLOT)
    final, draft = unless_declined(with_wording(desk, engine, first), LIST_SLOT + path)
    _notice_refusals(desk, final)
    if not draft:
        _notice_excess(desk, survey, path)
    with open_store(desk.scope) as db:
        listing.add_own_lines(db, own_lines(final))
        return desk.propose([draft] if draft else [], replacing=LIST_SLOT)


def line_plan(survey: Survey) -> Plan:
    """The best list that can be had by moving lines alone."""
    pending = Pending(survey.memory, survey.pending)
    orphans = [
        mend
        for mend in orphaned_lines(survey.scope, survey.memory, survey.own_lines)
        if not pending.edits(mend.path, mend.start, mend.end)
    ]
    return plan(Board(survey, pending, orphans, deep=False))


def _is_mismarked(desk: Desk) -> bool:
    """With a marker missing, there is no telling where the user's own text resumes."""
    layout = desk.memory.layout
    if not (layout.block and layout.index):
        return False
    text = desk.memory.documents[layout.index].text
    marks = sum(line.rstrip() in (BLOCK_START, BLOCK_END) for line in text.split("\n"))
    if marks == (2 if marked_block(text) else 0):
        return False
    remedy = f"Leave one {BLOCK_START} line and, after it, one {BLOCK_END} line, or neither."
    desk.tally.problem(layout.index, f"The list's markers do not pair up. {remedy}")
    return True


def _notice_excess(desk: Desk, survey: Survey, path: str) -> None:
    budget = survey.budget
    if not budget.size(budget.text).within(budget.limit):
        desk.tally.notice(
            f"The list in {path} is over its budget. What would make it fit was declined, or "
            "waits on other changes: review those, shorten the file, or raise --budget."
        )


def _notice_refusals(desk: Desk, final: Plan) -> None:
    """Of the notes kept out, only those that a person would expect to find in the list."""
    deserving = refused(final, lambda item: item.rank.proven)
    for item, why in deserving[:_NOTICED]:
        desk.tally.notice(f"Not in the list, {item.path}: {why}.")
    if len(deserving) > _NOTICED:
        desk.tally.notice("`dream injected` shows what else is kept out of the list, and why.")
