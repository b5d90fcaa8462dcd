"""Tell an agent of pending corrections and of failed nights, but never of flags (rule 16)."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from consolidation.api import quiet
from consolidation.changes import log
from consolidation.changes.model import CORRECTIONS
from consolidation.errors import StoreError
from consolidation.memory import load_memory
from consolidation.scope import Scope
from consolidation.store import runs
from consolidation.store.database import database_path, open_store
from consolidation.text.hashing import normal

_MOST_IN_ALERT = 12
_OVERDUE = timedelta(days=3)
_LONGEST_NIGHT = timedelta(hours=6)


@dataclass(frozen=True)
class PendingCorrection:
    """What a change that waits for review would make of one claim."""

    change: str
    path: str
    old: str
    new: str
    """Empty if the claim is withdrawn."""
    is_instruction: bool

    def __str__(self) -> str:
        now = f"now “{self.new}”" if self.new else "that no longer holds"
        return f"{self.path} says “{self.old}”; {now}"


def pending_corrections(scope: Scope) -> list[PendingCorrection]:
    """Return the pending corrections of claims that still stand in the notes."""
    if not database_path(scope).exists():
        return []
    with open_store(scope) as db:
        changes = log.pending(db, CORRECTIONS)
    if not changes:
        return []
    memory = load_memory(scope)
    is_instruction = memory.layout.is_instructions
    found = {
        (r.path, r.old): PendingCorrection(change.id, r.path, r.old, r.new, is_instruction(r.path))
        for change in changes
        for r in change.revisions
        if r.claim in memory.claims and r.new is not None
    }
    return list(found.values())


def corrections_of(
    text: str, pending: Iterable[PendingCorrection], path: str | None = None
) -> list[str]:
    """Return a line for each correction whose old words the text holds. A note gives its `path`."""
    text = normal(text)
    return [str(c) for c in pending if path in (None, c.path) and normal(c.old).rstrip(".") in text]


def corrections_section(lines: Iterable[str]) -> str:
    """List the corrections under a heading. With no correction, there is no heading."""
    listed = "".join(f"- {line}\n" for line in lines)
    return listed and f"Pending corrections:\n{listed}"


def alerts(scope: Scope) -> list[tuple[str, str]]:
    """Return what a new session should hear, each sentence with the command that deals with it."""
    if not database_path(scope).exists():
        return []
    try:
        pending = pending_corrections(scope)
        with open_store(scope) as db:
            nights = runs.latest(db, 30)
    except StoreError:
        return [("dream cannot open its store, so no night can check the notes.", "doctor")]
    found, now = [], datetime.now(UTC)
    if pending:
        changes = len({correction.change for correction in pending})
        count = "1 correction is" if changes == 1 else f"{changes} corrections are"
        lines = "".join(f"\n- {correction}" for correction in pending[:_MOST_IN_ALERT])
        if left := pending[_MOST_IN_ALERT:]:
            lines += f"\n- and {len(left)} more"
        found.append((f"{count} pending:{lines}\n", "review"))
    ended = [night for night in nights if night.outcome or now - night.started > _LONGEST_NIGHT]
    if failed := len(list(takewhile(lambda night: night.outcome != "done", ended))):
        last = "The last night" if failed == 1 else f"The last {failed} nights"
        found.append((f"{last} failed or left work undone, so notes may be stale.", "doctor"))
    elif (last_run := quiet.last_night(scope)) and now - last_run > _OVERDUE:
        found.append((f"No night has run since {last_run:%Y-%m-%d}, so notes may be stale.", "run"))
    return found
