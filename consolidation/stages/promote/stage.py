"""Promote: choose the lines of the list, as one change in which nothing of the user's is lost."""

from pathlib import PurePosixPath

from consolidation.changes import edits
from consolidation.changes.model import LIST_SLOT, Change, Draft, Edit, Hold, Kind
from consolidation.engines.protocol import Engine
from consolidation.memory.compose import note_file
from consolidation.memory.layout import BLOCK_END, BLOCK_START, Host
from consolidation.memory.parsing import marked_block
from consolidation.night_context import NightContext
from consolidation.stages.promote.explanation import explanation, host_overflow, refused
from consolidation.stages.promote.index_file import has_list
from consolidation.stages.promote.inputs import PromoteInputs
from consolidation.stages.promote.mending import line_mark
from consolidation.stages.promote.plan import Plan
from consolidation.stages.proposing import propose
from consolidation.store import listing
from consolidation.store.database import open_store

_NOTICED = 3


def promote(context: NightContext, engine: Engine) -> list[Change]:
    if context.focus.dry_run:
        return []
    if not has_list(context.memory) or _is_mismarked(context):
        return propose(context, [], replacing=LIST_SLOT)
    plan = Plan(PromoteInputs(context.scope, context.memory))
    changed = (*_overflow_edits(plan), *plan.index.edits_for(plan.texts))
    _report(context, plan)
    worded = (i for i in (*plan.chosen, *plan.demoted) if plan.is_ours(i))
    with open_store(context.scope) as db:
        listing.add_own_lines(db, {line_mark(item.text) for item in worded})
        return propose(context, [_draft(plan, changed)] if changed else [], replacing=LIST_SLOT)


def _draft(plan: Plan, changed: tuple[Edit, ...]) -> Draft:
    moves_theirs = not all(map(plan.is_ours, plan.demoted))
    about = (item.path for item in (*plan.promoted, *plan.demoted))
    return Draft(
        kind=Kind.INJECT,
        slot=plan.survey.slot,
        reason=explanation(plan),
        notes=tuple(dict.fromkeys([plan.index.path, *about])),
        edits=changed,
        hold=Hold.UNLESS_ALL if moves_theirs and not plan.survey.restructured else Hold.NONE,
    )


def _overflow_edits(plan: Plan) -> list[Edit]:
    if not (sheet := plan.overflow):
        return []
    returned = {item.source for item in plan.promoted if item.source}
    if sheet.document and returned and not plan.overflows and not sheet.span[0]:
        return [edits.delete(sheet.document)]
    texts = {piece: piece.text for piece in sheet.pieces if piece not in returned}
    demoted = sorted(plan.demoted, key=lambda item: item.piece.start)
    places = sheet.places(item.piece for item in demoted)
    texts |= {place: item.text for place, item in zip(places, demoted, strict=True)}
    layout, name = plan.memory.layout, PurePosixPath(sheet.path).stem
    front_matter = note_file(layout, name, "The rest of the index", "").rstrip() + "\n\n"
    return sheet.edits_for(texts, front_matter * (layout.host is Host.LETTA))


def _is_mismarked(context: NightContext) -> bool:
    """With a marker missing, there is no telling where the user's own text resumes."""
    layout = context.memory.layout
    if not (layout.block and layout.index):
        return False
    text = context.memory.documents[layout.index].text
    marks = sum(line.rstrip() in (BLOCK_START, BLOCK_END) for line in text.split("\n"))
    if marks == (2 if marked_block(text) else 0):
        return False
    remedy = f"Leave one {BLOCK_START} line and, after it, one {BLOCK_END} line, or neither."
    context.tally.problem(layout.index, f"The list's markers do not pair up. {remedy}")
    return True


def _report(context: NightContext, plan: Plan) -> None:
    path, tally = plan.index.path, context.tally
    if cut := host_overflow(plan.survey.budget, path):
        tally.notice(cut)
    if not plan.fits:
        tally.notice(
            f"The list in {path} is over its budget, and what would make it fit was declined or "
            "may not move. Shorten the file, or raise --budget."
        )
    for target in plan.survey.reach.missing(path):
        if not any((project / target).exists() for project in context.scope.projects):
            tally.problem(
                path, f"A line points to {target}, which does not exist. Mend or remove it."
            )
    # Of the notes kept out, only those that a person would expect to find in the list.
    deserving = refused(plan, lambda item: item.rank.proven and not item.source)
    for item, why in deserving[:_NOTICED]:
        tally.notice(f"Not in the list, {item.path}: {why}.")
    if len(deserving) > _NOTICED:
        tally.notice("`dream injected` shows what else is kept out of the list, and why.")
