"""What an agent is told of the changes that wait: corrections, and never flags (rule 16)."""

from collections.abc import Iterable
from dataclasses import dataclass

from consolidation.changes import log
from consolidation.changes.model import CORRECTIONS
from consolidation.memory import load_memory
from consolidation.scope import Scope
from consolidation.store.database import database_path, open_store
from consolidation.text.words import normal


@dataclass(frozen=True)
class Correction:
    change: str
    path: str
    old: str
    new: str
    """Empty if the claim is withdrawn."""
    is_instruction: bool

    def __str__(self) -> str:
        now = f"now “{self.new}”" if self.new else "that no longer holds"
        return f"{self.path} says “{self.old}”; {now}"


def corrections(scope: Scope) -> list[Correction]:
    """The pending corrections of claims that still stand in the notes."""
    if not database_path(scope).exists():
        return []
    with open_store(scope) as db:
        pending = log.pending(db, CORRECTIONS)
    if not pending:
        return []
    memory = load_memory(scope)
    found = {
        (r.path, r.old): Correction(
            change.id, r.path, r.old, r.new, memory.layout.is_instructions(r.path)
        )
        for change in pending
        for r in change.revisions
        if r.claim in memory.claims and r.new is not None
    }
    return list(found.values())


def as_text(lines: Iterable[str]) -> str:
    """The corrections under a heading, or nothing if there is none."""
    listed = "".join(f"- {line}\n" for line in lines)
    return listed and f"Pending corrections:\n{listed}"


def bearing_on(found: Iterable[Correction], text: str, path: str | None = None) -> list[str]:
    """Those whose old words the text holds. For a note's text, give its `path`."""
    shown = normal(text)
    return [str(c) for c in found if path in (None, c.path) and normal(c.old).rstrip(".") in shown]
