"""How much waits in each of many scopes, without opening each one's database."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from consolidation.changes.model import Kind, Status
from consolidation.errors import DreamError
from consolidation.memory.files import version
from consolidation.scope import Scope
from consolidation.store import changes as table
from consolidation.store.database import database_path, open_store

MOST_OPENED = 20
"""Databases that one survey opens. The next one goes on where it stopped."""

_COUNTS = "pending.json"


@dataclass(frozen=True)
class Waiting:
    scope: Scope
    kinds: dict[Kind, int] | None
    """Pending changes, riskiest kind first. None if they have not been counted yet."""
    problem: str = ""
    """Why its store cannot be read."""

    @property
    def total(self) -> int:
        return sum((self.kinds or {}).values())


def waiting(scope: Scope) -> Waiting:
    """The count is kept in the scope's cache, and holds until the store's files change."""
    if known := _recalled(scope):
        return known
    stamp = _stamp(scope)  # Taken first, so that a write in between spoils the count.
    try:
        with open_store(scope) as db:
            counts = table.counts(db, Status.PROPOSED)
    except (DreamError, OSError) as error:
        return Waiting(scope, {}, str(error))
    with suppress(OSError):
        scope.cache.mkdir(mode=0o700, exist_ok=True)
        (scope.cache / _COUNTS).touch(mode=0o600)
        (scope.cache / _COUNTS).write_text(json.dumps([stamp, counts]), "utf-8")
    return _waiting(scope, counts)


def survey(scopes: Sequence[Scope]) -> list[Waiting]:
    """Broken scopes first, then those with the most changes of the riskiest kind."""
    rows, opened = [], 0
    for scope in scopes:
        row = _recalled(scope)
        if row is None and opened < MOST_OPENED:
            row = waiting(scope)
            opened += not row.problem
        rows.append(row or Waiting(scope, None))
    return sorted(rows, key=_urgency)


def _urgency(row: Waiting) -> tuple[bool, list[int], bool]:
    return not row.problem, [-(row.kinds or {}).get(kind, 0) for kind in Kind], row.kinds == {}


def _waiting(scope: Scope, counts: dict[str, int]) -> Waiting:
    return Waiting(scope, {kind: counts[kind] for kind in Kind if kind in counts})


def _recalled(scope: Scope) -> Waiting | None:
    if not (now := _stamp(scope)):
        return Waiting(scope, {})
    try:
        stamp, counts = json.loads((scope.cache / _COUNTS).read_bytes())
        return _waiting(scope, counts) if stamp == now else None
    except (OSError, ValueError, TypeError):
        return None


def _stamp(scope: Scope) -> list[int]:
    """Empty if there is no store."""
    stamp: list[int] = []
    store = database_path(scope)
    for file in (store, store.with_name(f"{store.name}.wal")):
        with suppress(FileNotFoundError):
            stamp += version(file.stat())
    return stamp
