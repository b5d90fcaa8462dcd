"""Keep the pages and the list in step with the notes after an apply or an undo (rule 8)."""

from consolidation.changes import writer
from consolidation.changes.model import LIST_SLOT, PAGE_SLOT, REFRESH, Change, Hold, Status
from consolidation.engines.desk import Desk
from consolidation.engines.offline.engine import OfflineEngine
from consolidation.scope import Scope
from consolidation.stages.promote.stage import promote
from consolidation.stages.wiki.stage import wiki
from consolidation.store import changes as table
from consolidation.store.database import open_store


def refresh(scope: Scope, run: str, *, pages: bool = True) -> list[Change]:
    """Apply anew what was applied before, propose the rest anew, and return what was applied.

    No model is asked. The changes count towards `run`, so that undoing it takes them back too.
    """
    desk = Desk(scope, run, author=REFRESH)
    applied = []
    with open_store(scope) as db:
        logged = {prefix: table.slots(db, prefix) for prefix in (PAGE_SLOT, LIST_SLOT)}
    if not any(logged.values()):  # No night has rendered anything.
        return []
    for prefix, stage in ((PAGE_SLOT, wiki), (LIST_SLOT, promote)):
        slots = logged[prefix]
        if prefix == PAGE_SLOT and not (pages and slots):
            continue
        desk.reload()
        for change in stage(desk, OfflineEngine(desk)):
            if change.hold is Hold.NONE and _was_accepted(change.slot, slots):
                applied.append(writer.apply(scope, change, run))
    return [change for change in applied if change.status is Status.APPLIED]


def _was_accepted(slot: str, slots: dict[str, set[str]]) -> bool:
    if slot not in slots:  # A page that an applied page now links to.
        return slot.startswith(PAGE_SLOT) and any(Status.APPLIED in s for s in slots.values())
    # A pending list change holds choices that nobody has seen. A page only repeats the notes.
    unseen = slot.startswith(LIST_SLOT) and Status.PROPOSED in slots[slot]
    return Status.APPLIED in slots[slot] and not unseen
