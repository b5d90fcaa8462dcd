"""The rows of the change log, and the journal. The `changes` package gives them their meaning."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from consolidation.store import rows
from consolidation.store.database import Database, transaction
from consolidation.store.rows import AMONG, LIST, execute, select_column, select_number

Row = dict[str, Any]

_JSON_COLUMNS = ("notes", "evidence", "revisions", "edits", "inverse")
_OF_RUN = "coalesce(?::VARCHAR, run) IN (run, applied_run)"
"""SQL for the changes that a run proposed or applied. Given NULL, it picks every change."""


def select(
    db: Database,
    status: Collection[str],
    kinds: Collection[str],
    run: str | None,
    limit: int | None,
) -> list[Row]:
    """Return the newest `limit` matching changes, oldest first. An empty filter matches all."""
    filters = {name: allowed for name, allowed in (("status", status), ("kind", kinds)) if allowed}
    tests = [f"{name} IN ({', '.join('?' * len(allowed))})" for name, allowed in filters.items()]
    clauses = f"WHERE {' AND '.join([_OF_RUN, *tests])} ORDER BY number DESC LIMIT ?"
    return _select(db, clauses, run, *status, *kinds, limit)[::-1]


def in_slots(
    db: Database, status: Collection[str], names: Collection[str], prefix: str | None
) -> list[Row]:
    """Return the changes with these statuses whose slot has one of the names, or the prefix."""
    if not names and prefix is None:
        return []
    clauses = f"WHERE status {AMONG} AND (slot {AMONG} OR starts_with(slot, ?)) ORDER BY number"
    return _select(db, clauses, status, names, prefix)


def with_prefix(db: Database, prefix: str) -> list[Row]:
    """Return the change whose id starts with the prefix, or two of them if it is ambiguous."""
    return _select(db, "WHERE starts_with(id, ?) LIMIT 2", prefix)


def applied_after(db: Database, order: int) -> list[Row]:
    """Return the changes that were applied after this `applied_order`, latest first."""
    clauses = "WHERE status = 'applied' AND applied_order > ? ORDER BY applied_order DESC"
    return _select(db, clauses, order)


def pending(db: Database, kinds: Sequence[str], offset: int, limit: int) -> list[Row]:
    """Return a page of the pending changes of these kinds, in the order of `kinds`."""
    clauses = (
        f"WHERE status = 'proposed' AND kind {AMONG} "
        f"ORDER BY list_position({LIST}, kind), number LIMIT ? OFFSET ?"
    )
    return _select(db, clauses, kinds, kinds, limit, offset)


def decided(
    db: Database, statuses: Collection[str], run: str | None, offset: int, limit: int
) -> list[Row]:
    """Return a page of the changes with these statuses, the latest decision first."""
    clauses = (
        f"WHERE {_OF_RUN} AND status {AMONG} "
        "ORDER BY coalesce(decided_at, proposed_at) DESC, number DESC LIMIT ? OFFSET ?"
    )
    return _select(db, clauses, run, statuses, limit, offset)


def _select(db: Database, clauses: str, *values: object) -> list[Row]:
    """Return the changes that `clauses` (WHERE, ORDER BY, LIMIT) pick."""
    # In a single query, DuckDB would read the diffs and edits of the whole log, even to pick none.
    if not (numbers := select_column(db, f"SELECT number FROM changes {clauses}", *values)):
        return []
    found = rows.select(db, f"FROM changes WHERE number IN ({','.join(map(str, numbers))})")
    names = [column[0] for column in db.description]
    by_number = {}
    for fields in found:
        row = dict(zip(names, fields, strict=True))
        by_number[row["number"]] = row | {name: json.loads(row[name]) for name in _JSON_COLUMNS}
    return [by_number[number] for number in numbers]


def counts(db: Database, status: str) -> dict[str, int]:
    query = "SELECT kind, count(*) FROM changes WHERE status = ? GROUP BY kind"
    return dict(rows.select(db, query, status))


def status_counts(db: Database, run: str | None) -> dict[str, int]:
    query = f"SELECT status, count(*) FROM changes WHERE {_OF_RUN} GROUP BY status"
    return dict(rows.select(db, query, run))


def claims_of(db: Database, status: str, kinds: Collection[str]) -> set[str]:
    """Return the keys of the claims that changes of this status and these kinds revise."""
    query = (
        f"SELECT unnest(revisions ->> '$[*].claim') FROM changes WHERE status = ? AND kind {AMONG}"
    )
    return set(select_column(db, query, status, kinds))


def last_number(db: Database) -> int:
    return select_number(db, "SELECT max(number) FROM changes")


def next_applied_order(db: Database) -> int:
    return select_number(db, "SELECT max(applied_order) FROM changes") + 1


def insert(db: Database, new: Sequence[Row]) -> None:
    rows.insert_rows(db, "changes", new)


def update(db: Database, change: str, fields: Row) -> None:
    assignments = ", ".join(f"{name} = ?" for name in fields)
    execute(db, f"UPDATE changes SET {assignments} WHERE id = ?", *fields.values(), change)


def journal(db: Database) -> str | None:
    """Return the entry of the apply or undo that is under way, if there is one."""
    return next(iter(select_column(db, "SELECT entry FROM journal")), None)


def set_journal(db: Database, entry: str) -> None:
    with transaction(db):
        clear_journal(db)
        execute(db, "INSERT INTO journal VALUES (?)", entry)


def clear_journal(db: Database) -> None:
    db.execute("DELETE FROM journal")
