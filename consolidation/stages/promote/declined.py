"""Do not bring up again what a person declined for the list (rule 9)."""

from collections.abc import Iterable

from consolidation.changes.model import Draft, Hold
from consolidation.stages.promote.choice import Role
from consolidation.stages.promote.drafting import draft
from consolidation.stages.promote.plan import Plan, plan


def unless_declined(first: Plan, slot: str) -> tuple[Plan, Draft | None]:
    """Declined promotions are left out, and no runner-up takes their room.

    A declined demotion comes up again only with something new, and then waits for review.
    """
    board, whole = first.board, draft(first, slot)
    declined = [c for c in board.survey.declined if c.slot == slot]
    if not whole or not declined:
        return first, whole
    added, removed = _lines(declined, board.index.path)
    since = max(change.decided_at or change.proposed_at for change in declined)
    welcome = [
        item
        for item in first.promoted
        if item.rank.pinned or item.rank.active > since or item.text.strip() not in added
    ]
    second = plan(board, [i for i in first.items if i.role is not Role.NEWCOMER or i in welcome])
    if not (rest := draft(second, slot)):
        return second, None
    adds, removes = _lines([rest], board.index.path)
    if not second.promoted and adds <= added and removes <= removed:
        return second, None
    return second, rest.model_copy(update={"hold": Hold.UNLESS_ALL}) if removes & removed else rest


def _lines(changes: Iterable[Draft], path: str) -> tuple[set[str], set[str]]:
    """The lines that the changes add to the file, and those that they remove."""
    added: set[str] = set()
    removed: set[str] = set()
    for change in changes:
        own = [edit for edit in change.edits if edit.path == path]
        old = {line.strip() for edit in own for line in (edit.old or "").split("\n")}
        new = {line.strip() for edit in own for line in (edit.new or "").split("\n")}
        added, removed = added | new - old, removed | old - new
    return added - {""}, removed - {""}
