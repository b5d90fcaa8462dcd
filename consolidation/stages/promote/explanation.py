"""Say why each line enters or leaves the list, or is kept out."""

from collections import Counter
from collections.abc import Callable, Iterator

from consolidation.language import estimate_tokens
from consolidation.memory.encoding import readable
from consolidation.stages.promote.budget import Budget
from consolidation.stages.promote.choice import Item, Role
from consolidation.stages.promote.mending import Fault
from consolidation.stages.promote.plan import Plan
from consolidation.tally import counted

_NAMED = 10
_MENDED = {
    Fault.MOVED: "Relinked {} to a file that has moved.",
    Fault.DEAD: "Turned {} to a missing file into plain text.",
    Fault.REPEATED: "Removed {} that stood twice.",
    Fault.ORPHANED: "Removed {} of ours to a deleted note.",
}


def explanation(plan: Plan) -> str:
    """A summary, then a line for each move."""
    board, budget = plan.board, plan.board.survey.budget
    passages = sum(map(len, plan.moved.values()))
    done = [
        f"{verb} {counted(count, noun)}{rest}"
        for verb, count, noun, rest in (
            ("promotes", len(plan.promoted), "note", ""),
            ("shortens", len(plan.shortened), "line", ""),
            (
                "demotes",
                len(plan.demoted),
                "line",
                f" to {board.overflow.path}" if board.overflow else "",
            ),
            ("moves", passages, "passage", f" to {counted(len(plan.moved), 'file')}"),
        )
        if count
    ]
    before, after = (
        estimate_tokens(readable(text)) for text in (budget.text, board.index.listing(plan.texts))
    )
    summary = ", ".join(done) or "brings the list in step with the files"
    head = (
        f"{summary[0].upper()}{summary[1:]}. The list goes from {before:,} to {after:,} tokens, "
        f"of {board.survey.scope.options.budget:,}."
    )
    cut = host_overflow(budget, board.index.path)
    return "\n".join(filter(None, [head, cut, *_moves(plan), *_refusals(plan)]))


def host_overflow(budget: Budget, path: str) -> str:
    if not (unseen := budget.cut_by_host()[1]):
        return ""
    lines = f"{budget.host.lines:,} lines or " if budget.host.lines < float("inf") else ""
    return (
        f"Overflow: the host loads {lines}{max(budget.host.bytes, 0):,} bytes of {path}, "
        f"so sessions did not see its last {counted(len(unseen.splitlines()), 'line')}."
    )


def _moves(plan: Plan) -> Iterator[str]:
    board = plan.board
    for item in plan.promoted:
        yield f"Promoted {item.path}: {item.rank.reason}."
    for item in plan.shortened:
        yield f"Shortened the overlong line for {item.path}: " + (
            "its words move to that note." if item in plan.pushed_down else "the note says it all."
        )
    for item in plan.demoted:
        cause = "" if item.rank.discredited else "no room; "
        yield f"Demoted {item.path}: {cause}{item.rank.reason}."
    for pointer, passages in plan.moved.items():
        best = max(passages, key=lambda passage: passage.rank.score)
        yield (
            f"Moved {counted(len(passages), 'passage')} of “{pointer.title}” to {pointer.path}, "
            f"word for word: no room; {best.rank.reason}."
        )
    for fault, count in Counter(mend.fault for mend in board.mends).items():
        noun = "link" if fault in (Fault.MOVED, Fault.DEAD) else "line"
        yield _MENDED[fault].format(counted(count, noun))
    kept = plan.texts
    for target, piece in board.signposts.items():
        if piece in kept and piece.start == piece.end:
            yield f"Linked {target}, which leads to notes that the list does not name."


def refused(plan: Plan, wanted: Callable[[Item], bool] = lambda _: True) -> list[tuple[Item, str]]:
    """Each note that is kept out, with the reason, best first."""
    barred = [(i, why) for i, why in plan.board.barred if i.role is Role.NEWCOMER and wanted(i)]
    full = [(item, f"no room; {item.rank.reason}") for item in filter(wanted, plan.refused)]
    return sorted([*barred, *full], key=lambda pair: pair[0].order)


def _refusals(plan: Plan) -> list[str]:
    """A line that was demoted earlier was explained then."""
    kept_out = refused(plan, lambda item: not item.source or item.rank.proven)
    lines = [f"Not promoted, {item.path}: {why}." for item, why in kept_out[:_NAMED]]
    if len(kept_out) > _NAMED:
        lines.append(f"`dream injected` gives the reasons for {len(kept_out) - _NAMED:,} more.")
    return lines
