"""Count the pending changes of many scopes, without opening each one's database every time."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from consolidation.changes.model import Kind, Status
from consolidation.errors import DreamError
from consolidation.memory.folder import version
from consolidation.scope import Scope
from consolidation.store import changes as table
from consolidation.store.database import database_path, open_store

MOST_OPENED = 20
"""The most databases that one count opens. The next count goes on where it stopped."""
_CACHE_FILE = "pending.json"


@dataclass(frozen=True)
class PendingCounts:
    scope: Scope
    kinds: dict[Kind, int] | None
    """The number of each kind, riskiest first. None if they have not been counted yet."""
    problem: str = ""
    """Why its store cannot be read."""

    @property
    def total(self) -> int:
        return sum((self.kinds or {}).values())


def waiting(scope: Scope) -> PendingCounts:
    """Count a scope's pending changes, and cache the count until the store's files change."""
    if known := _cached(scope):
        return known
    stamp = _stamp(scope)  # Taken first, so that a write in between spoils the count.
    try:
        with open_store(scope) as db:
            counts = table.counts(db, Status.PROPOSED)
    except (DreamError, OSError) as error:
        return PendingCounts(scope, {}, str(error))
    with suppress(OSError):
        scope.cache.mkdir(mode=0o700, exist_ok=True)
        (scope.cache / _CACHE_FILE).touch(mode=0o600)
        (scope.cache / _CACHE_FILE).write_text(json.dumps([stamp, counts]), "utf-8")
    return _by_kind(scope, counts)


def count_pending(scopes: Sequence[Scope]) -> list[PendingCounts]:
    """Count each scope's pending changes. Broken scopes come first, then the riskiest changes."""
    rows, opened = [], 0
    for scope in scopes:
        row = _cached(scope)
        if row is None and opened < MOST_OPENED:
            row = waiting(scope)
            opened += not row.problem
        rows.append(row or PendingCounts(scope, None))
    return sorted(rows, key=_urgency)


def _urgency(row: PendingCounts) -> tuple[bool, list[int], bool]:
    return not row.problem, [-(row.kinds or {}).get(kind, 0) for kind in Kind], row.kinds == {}


def _by_kind(scope: Scope, counts: dict[str, int]) -> PendingCounts:
    return PendingCounts(scope, {kind: counts[kind] for kind in Kind if kind in counts})


def _cached(scope: Scope) -> PendingCounts | None:
    if not (now := _stamp(scope)):
        return PendingCounts(scope, {})
    try:
        stamp, counts = json.loads((scope.cache / _CACHE_FILE).read_bytes())
        return _by_kind(scope, counts) if stamp == now else None
    except (OSError, ValueError, TypeError):
        return None


def _stamp(scope: Scope) -> list[int]:
    """Return numbers that change whenever the store does, or none if there is no store."""
    stamp: list[int] = []
    store = database_path(scope)
    for file in (store, store.with_name(f"{store.name}.wal")):
        with suppress(FileNotFoundError):
            stamp += version(file.stat())
    return stamp
