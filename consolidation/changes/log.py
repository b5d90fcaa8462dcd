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
    """In order of proposal. `run` picks what that run proposed or applied."""
    return [Change.model_validate(row) for row in table.select(db, status, kinds, run, limit)]


def pending(db: Database, kinds: Collection[Kind] = ()) -> list[Change]:
    return listed(db, [Status.PROPOSED], kinds)


def doubts(db: Database, waiting: Iterable[Change] | None = None) -> list[Change]:
    """The corrections and flags that wait for review, then the flags that were accepted.

    A caller that has read the pending changes already gives them as `waiting`.
    """
    waiting = pending(db, DOUBTS) if waiting is None else (c for c in waiting if c.kind in DOUBTS)
    return [*waiting, *listed(db, [Status.APPLIED], [Kind.FLAG])]


def doubted_claims(db: Database) -> set[str]:
    """The keys of the claims that `doubts` are about, without the cost of reading those."""
    accepted = table.claims_of(db, Status.APPLIED, [Kind.FLAG])
    return table.claims_of(db, Status.PROPOSED, DOUBTS) | accepted


def in_slots(
    db: Database, status: Collection[Status], names: Collection[str], prefix: str | None
) -> list[Change]:
    """Those in a slot with one of these names, or with this prefix, in order of proposal."""
    return [Change.model_validate(row) for row in table.in_slots(db, status, names, prefix)]


def applied_after(db: Database, change: Change) -> list[Change]:
    """What was applied later and still is, newest first."""
    return [
        Change.model_validate(row) for row in table.applied_after(db, change.applied_order or 0)
    ]


def matching(db: Database, prefix: str) -> list[Change]:
    """The changes whose id starts like this."""
    return [Change.model_validate(row) for row in table.with_prefix(db, prefix.strip().lower())]


def get(db: Database, prefix: str) -> Change:
    """The change with this id, or with the only id that starts like it."""
    found = matching(db, prefix) if prefix.strip() else []
    if len(found) != 1:
        fault = "Several changes have an id that starts with" if found else "No change has the id"
        raise UsageError(f"{fault} {prefix!r}. `dream changes` lists them.")
    return found[0]


def update(db: Database, change: Change, **fields: object) -> Change:
    change = change.model_copy(update=fields)
    table.update(db, change.id, change.model_dump(mode="json", include=set(fields)))
    return change


def withdraw(db: Database, change: Change, status: Status, remark: str) -> Change:
    """Take a proposal off the table undecided. Its claims are judged again, so none is skipped."""
    claims.reopen(db, change.claims)
    return update(db, change, status=status, remark=remark, decided_at=datetime.now(UTC))
