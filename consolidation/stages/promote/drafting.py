"""Turn a plan into one change, in which whatever leaves the list arrives somewhere else."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from consolidation.changes import edits
from consolidation.changes.model import Draft, Edit, Hold, Kind
from consolidation.memory import Memory
from consolidation.memory.compose import note_file
from consolidation.memory.layout import Host
from consolidation.memory.links import address, links
from consolidation.stages.promote.explanation import explanation
from consolidation.stages.promote.mending import line_mark
from consolidation.stages.promote.outline import Piece
from consolidation.stages.promote.plan import Plan
from consolidation.stages.promote.sheet import Sheet


def draft(plan: Plan, slot: str) -> Draft | None:
    board, survey = plan.board, plan.board.survey
    changed = (*_arrivals(plan), *_overflow(plan), *board.index.edits_for(plan.texts))
    if not changed:
        return None
    theirs = [
        i for i in (*plan.demoted, *plan.shortened) if line_mark(i.text) not in survey.own_lines
    ]
    first = bool(theirs or plan.moved) and not survey.restructured
    about = (*plan.promoted, *plan.demoted, *plan.shortened, *plan.moved)
    return Draft(
        kind=Kind.INJECT,
        slot=slot,
        reason=explanation(plan),
        notes=tuple(dict.fromkeys([board.index.path, *(item.path for item in about)])),
        edits=changed,
        hold=Hold.UNLESS_ALL if first else Hold.NONE,
    )


def own_lines(plan: Plan) -> set[str]:
    """The marks of the lines in the plan that we worded."""
    return {
        line_mark(item.text)
        for item in (*plan.chosen, *plan.demoted)
        if (item in plan.promoted and not item.source)
        or (
            item.text != item.piece.text
            and line_mark(item.piece.text) in plan.board.survey.own_lines
        )
    }


def _arrivals(plan: Plan) -> Iterator[Edit]:
    """Passages go to their sections' files, and the words of a shortened line to its note."""
    memory, index = plan.board.memory, plan.board.index.path
    for pointer, passages in plan.moved.items():
        sheet = Sheet.of(memory, pointer.path)
        arriving = {p.piece: _rebased(p.text, index, pointer.path) for p in passages}
        front_matter = _front_matter(memory, pointer.path, pointer.hook or pointer.title)
        yield from sheet.edits_for(_gathered(sheet, set(), arriving), front_matter)
    details = defaultdict(list)
    for item in plan.pushed_down:
        details[item.path].append(f"\n{item.title} — {_rebased(item.hook, index, item.path)}\n")
    for path, lines in details.items():
        yield edits.append(memory.documents[path], "".join(lines))


def _overflow(plan: Plan) -> list[Edit]:
    sheet = plan.board.overflow
    if not sheet:
        return []
    returned = {item.source for item in plan.promoted if item.source}
    if sheet.document and returned and not plan.overflows:
        return [edits.delete(sheet.document)] if not sheet.span[0] else sheet.edits_for({})
    unlisted = [pointer for pointer in plan.moved if pointer.text and pointer not in plan.chosen]
    arriving = {item.piece: item.text for item in (*plan.demoted, *unlisted)}
    front_matter = _front_matter(plan.board.memory, sheet.path, "The rest of the index")
    return sheet.edits_for(_gathered(sheet, returned, arriving), front_matter)


def _gathered(sheet: Sheet, leaving: set[Piece], arriving: Mapping[Piece, str]) -> dict[Piece, str]:
    own = {piece: piece.text for piece in sheet.pieces if piece not in leaving}
    return own | dict(zip(sheet.places(arriving), arriving.values(), strict=True))


def _front_matter(memory: Memory, path: str, description: str) -> str:
    """Letta expects it on every file. Elsewhere each passage stays a note of its own without it."""
    if memory.layout.host is not Host.LETTA:
        return ""
    return note_file(memory.layout, PurePosixPath(path).stem, description, "").rstrip() + "\n\n"


def _rebased(text: str, source: str, target: str) -> str:
    """The text of one file, with its links as they must read in another."""
    if PurePosixPath(source).parent != PurePosixPath(target).parent:
        for link in reversed(list(links(text, source))):
            if not link.by_name and not link.target.startswith(("/", "~", "../")):
                first, last = link.target_span
                text = text[:first] + address(link.target, target) + text[last:]
    return text
