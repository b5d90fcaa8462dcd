"""Read the change log, and record decisions in it."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime

from consolidation.changes.model import DOUBTS, Change, Kind, Status
from consolidation.errors import UsageError
from consolidation.store import changes as table
from consolidation.store import claims
from consolidation.store.database import Database


def listed(
    db: Database,
    status: Collection[Status] = (),
    kinds: Collection[Kind] = (),
    *,
    run: str | None = None,
    limit: int | None = None,
) -> list[Change]:
    """Return changes in order of proposal. `run` picks what that run proposed or applied."""
    return _changes(table.select(db, status, kinds, run, limit))


def pending(db: Database, kinds: Collection[Kind] = ()) -> list[Change]:
    return listed(db, [Status.PROPOSED], kinds)


def doubts(db: Database, waiting: Iterable[Change] | None = None) -> list[Change]:
    """Return the corrections and flags that wait for review, then the accepted flags.

    A caller that has read the pending changes already gives them as `waiting`.
    """
    waiting = pending(db, DOUBTS) if waiting is None else (c for c in waiting if c.kind in DOUBTS)
    return [*waiting, *listed(db, [Status.APPLIED], [Kind.FLAG])]


def doubted_claims(db: Database) -> set[str]:
    """Return the keys of the claims that `doubts` are about, without reading the changes."""
    accepted = table.claims_of(db, Status.APPLIED, [Kind.FLAG])
    return table.claims_of(db, Status.PROPOSED, DOUBTS) | accepted


def in_slots(
    db: Database, status: Collection[Status], names: Collection[str], prefix: str | None
) -> list[Change]:
    """Return the changes whose slot has one of these names or this prefix, oldest first."""
    return _changes(table.in_slots(db, status, names, prefix))


def applied_after(db: Database, change: Change) -> list[Change]:
    """Return the changes that were applied after this one and still are, newest first."""
    return _changes(table.applied_after(db, change.applied_order or 0))


def matching(db: Database, prefix: str) -> list[Change]:
    """Return up to two changes whose id starts with the prefix."""
    return _changes(table.with_prefix(db, prefix.strip().lower()))


def get(db: Database, prefix: str) -> Change:
    """Return the change with this id, or with the only id that starts like it."""
    found = matching(db, prefix) if prefix.strip() else []
    if len(found) != 1:
        fault = "Several changes have an id that starts with" if found else "No change has the id"
        raise UsageError(f"{fault} {prefix!r}. `dream changes` lists them.")
    return found[0]


def update(db: Database, change: Change, **fields: object) -> Change:
    """Store new values of these fields, and return the change with them."""
    change = change.model_copy(update=fields)
    table.update(db, change.id, change.model_dump(mode="json", include=set(fields)))
    return change


def withdraw(db: Database, change: Change, status: Status, remark: str) -> Change:
    """End a proposal without a decision. Its claims are judged again, so none is skipped."""
    claims.reopen(db, change.claims)
    return update(db, change, status=status, remark=remark, decided_at=datetime.now(UTC))


def _changes(rows: Iterable[object]) -> list[Change]:
    return [Change.model_validate(row) for row in rows]
