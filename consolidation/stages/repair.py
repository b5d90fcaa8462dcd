"""Repair: mend links and index lines, before the wiki is made."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from consolidation.changes import edits, log
from consolidation.changes.model import Change, Draft, Kind
from consolidation.engines.protocol import Engine
from consolidation.memory import Memory
from consolidation.night_context import NightContext
from consolidation.stages.promote.external_only import flag_hearsay
from consolidation.stages.promote.mending import Fault, LinkFix, mends
from consolidation.stages.promote.pending import REPAIR_SLOT, Pending
from consolidation.stages.proposing import propose
from consolidation.store import listing
from consolidation.store.database import open_store
from consolidation.tally import counted

_NAMED = 5
_REASONS = {
    Fault.MOVED: ("link", "Relinks {}, each to the only file of that name"),
    Fault.DEAD: ("dead link", "Turns {} in the index into plain text, keeping every word"),
    Fault.REPEATED: ("index line", "Removes the second copy of {}"),
    Fault.ORPHANED: ("index line", "Removes {} that dream wrote for notes since deleted"),
}


def repair(context: NightContext, engine: Engine) -> list[Change]:
    memory = context.memory
    if context.focus.dry_run:
        return []
    flags = flag_hearsay(context)
    if not memory.layout.writable:
        return flags
    with open_store(context.scope) as db:
        own_lines = listing.own_lines(db)
        others = [c for c in log.pending(db) if not (c.derived or c.slot.startswith(REPAIR_SLOT))]
    pending = Pending(memory, others)
    found = [mend for mend in mends(context.scope, memory, own_lines) if _is_free(mend, pending)]
    return [*flags, *propose(context, _drafts(memory, found), replacing=REPAIR_SLOT)]


def _is_free(mend: LinkFix, pending: Pending) -> bool:
    """What a pending change is about is mended once that has been decided."""
    span = (mend.path, mend.start, mend.end)
    return not (pending.edits(*span) or pending.doubts(*span) or mend.target in pending.deleted)


def _drafts(memory: Memory, found: Sequence[LinkFix]) -> Iterator[Draft]:
    """One change for each kind of fault, however many there are."""
    by_fault = defaultdict(list)
    for mend in found:
        by_fault[mend.fault].append(mend)
    for fault, alike in by_fault.items():
        noun, sentence = _REASONS[fault]
        names = list(dict.fromkeys(" → ".join(filter(None, (m.was, m.target))) for m in alike))
        more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
        yield Draft(
            kind=Kind.REPAIR,
            slot=REPAIR_SLOT + fault,
            reason=f"{sentence.format(counted(len(alike), noun))}: "
            f"{', '.join(names[:_NAMED])}{more}.",
            notes=tuple(dict.fromkeys(path for m in alike for path in (m.path, m.target) if path)),
            edits=tuple(
                edits.replace_span(memory.documents[m.path], m.start, m.end, m.new) for m in alike
            ),
        )
