"""Keep the pages and the list in step with the notes after an apply or an undo (rule 8)."""

from consolidation.changes import log, writer
from consolidation.changes.model import LIST_SLOT, PAGE_SLOT, REFRESH, Change, Hold, Kind, Status
from consolidation.engines.desk import Desk
from consolidation.engines.offline.engine import OfflineEngine
from consolidation.garbage import rare_collections
from consolidation.scope import Scope
from consolidation.stages.promote.stage import promote
from consolidation.stages.repair import freed_repairs
from consolidation.stages.wiki.stage import wiki
from consolidation.store import changes as table
from consolidation.store import runs
from consolidation.store.database import open_store


@rare_collections()
def refresh(scope: Scope, run: str, *, pages: bool = True) -> list[Change]:
    """Apply anew what was applied before, propose the rest anew, and return what was applied.

    No model is asked. The changes count towards `run`, so that undoing it takes them back too.
    """
    with open_store(scope) as db:
        logged = {prefix: table.slots(db, prefix, REFRESH) for prefix in (PAGE_SLOT, LIST_SLOT)}
        lists = log.pending(db, [Kind.INJECT])
        scope = scope.with_options(budget=runs.last_budget(db))
    if not any(logged.values()):  # No night has rendered anything.
        return []
    desk, due = Desk(scope, run, author=REFRESH), []
    if pages:
        freed_repairs(desk)
    if pages and logged[PAGE_SLOT]:
        due = _apply(desk, wiki(desk, OfflineEngine(desk)), logged[PAGE_SLOT])
    # A list that waits for review holds choices that nobody has seen, so its successor waits too.
    unseen = [c.engine for c in lists if c.slot.startswith(LIST_SLOT) and c.engine != REFRESH]
    desk.author = unseen[0] if unseen else REFRESH
    desk.reload()
    proposed = promote(desk, OfflineEngine(desk))
    return due if unseen else due + _apply(desk, proposed, logged[LIST_SLOT])


def _apply(desk: Desk, proposed: list[Change], slots: dict[str, set[str]]) -> list[Change]:
    wanted = [c for c in proposed if c.hold is Hold.NONE and _was_accepted(c.slot, slots)]
    written = [writer.apply(desk.scope, change, desk.run) for change in wanted]
    return [change for change in written if change.status is Status.APPLIED]


def _was_accepted(slot: str, slots: dict[str, set[str]]) -> bool:
    if slot not in slots:  # A page that an applied page now links to.
        return slot.startswith(PAGE_SLOT) and any(Status.APPLIED in s for s in slots.values())
    return Status.APPLIED in slots[slot]
