"""The rows of the change log, and the journal."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from consolidation.store.database import Database, from_stored, transaction
from consolidation.store.rows import AMONG, insert_rows, listing, select_rows

Row = dict[str, Any]
_JSON = ("notes", "evidence", "revisions", "edits", "inverse")
_TIMES = ("proposed_at", "decided_at")


def select_changes(db: Database, clauses: str, values: Sequence[object]) -> list[Row]:
    """The changes that `clauses` (WHERE, ORDER BY, LIMIT) pick, for other modules of the store."""
    # Asked in one step, DuckDB reads the diffs and edits of the whole log, even to return none.
    picked = db.execute(f"SELECT number FROM changes {clauses}", values).fetchall()
    if not (places := {number: place for place, (number,) in enumerate(picked)}):
        return []
    rows = select_rows(db, f"SELECT * FROM changes WHERE number IN ({','.join(map(str, places))})")
    rows.sort(key=lambda row: places[row["number"]])
    for row in rows:
        row.update({name: json.loads(row[name]) for name in _JSON})
        row.update({name: from_stored(row[name]) for name in _TIMES if row[name]})
    return rows


def select(
    db: Database,
    status: Collection[str],
    kinds: Collection[str],
    run: str | None,
    limit: int | None,
) -> list[Row]:
    """With a limit, the newest that many."""
    tests, values = ["true"], list[object]()
    for column, allowed in (("status", status), ("kind", kinds)):
        if allowed:
            tests.append(f"{column} IN ({', '.join('?' * len(allowed))})")
            values += map(str, allowed)
    if run is not None:
        tests.append("? IN (run, applied_run)")
        values.append(run)
    clauses = f"WHERE {' AND '.join(tests)} ORDER BY number DESC LIMIT ?"
    return select_changes(db, clauses, [*values, limit])[::-1]


def in_slots(
    db: Database, status: Collection[str], names: Collection[str], prefix: str | None
) -> list[Row]:
    """Those in a slot with one of these names, or with this prefix."""
    clauses = f"WHERE status {AMONG} AND (slot {AMONG} OR starts_with(slot, ?)) ORDER BY number"
    return select_changes(db, clauses, [listing(status), listing(names), prefix])


def claims_of(db: Database, status: str, kinds: Collection[str]) -> set[str]:
    """The keys of the claims that such changes revise."""
    query = (
        f"SELECT unnest(revisions ->> '$[*].claim') FROM changes WHERE status = ? AND kind {AMONG}"
    )
    return {key for (key,) in db.execute(query, [str(status), listing(kinds)]).fetchall()}


def with_prefix(db: Database, prefix: str) -> list[Row]:
    return select_changes(db, "WHERE starts_with(id, ?) LIMIT 2", [prefix])


def applied_after(db: Database, order: int) -> list[Row]:
    clauses = "WHERE status = 'applied' AND applied_order > ? ORDER BY applied_order DESC"
    return select_changes(db, clauses, [order])


def counts(db: Database, status: str) -> dict[str, int]:
    """How many changes of each kind have this status."""
    query = "SELECT kind, count(*) FROM changes WHERE status = ? GROUP BY kind"
    return dict(db.execute(query, [str(status)]).fetchall())


def slots(db: Database, prefix: str, ignored: str = "") -> dict[str, set[str]]:
    """The statuses in each slot, without the pending changes of the engine `ignored`."""
    query = (
        "SELECT slot, list(DISTINCT status) FROM changes WHERE starts_with(slot, ?) "
        "AND NOT (engine = ? AND status = 'proposed') GROUP BY 1"
    )
    return {slot: set(found) for slot, found in db.execute(query, [prefix, ignored]).fetchall()}


def insert(db: Database, rows: Sequence[Row]) -> None:
    insert_rows(db, "changes", rows)


def update(db: Database, change: str, fields: Row) -> None:
    values = [json.dumps(v, ensure_ascii=False) if k in _JSON else v for k, v in fields.items()]
    assignments = ", ".join(f"{name} = ?" for name in fields)
    db.execute(f"UPDATE changes SET {assignments} WHERE id = ?", [*values, change])


def last_number(db: Database) -> int:
    return int(db.execute("SELECT coalesce(max(number), 0) FROM changes").fetchall()[0][0])


def next_applied_order(db: Database) -> int:
    query = "SELECT coalesce(max(applied_order), 0) + 1 FROM changes"
    return int(db.execute(query).fetchall()[0][0])


def journal(db: Database) -> str | None:
    return next((entry for (entry,) in db.execute("SELECT entry FROM journal").fetchall()), None)


def set_journal(db: Database, entry: str) -> None:
    with transaction(db):
        clear_journal(db)
        db.execute("INSERT INTO journal VALUES (?)", [entry])


def clear_journal(db: Database) -> None:
    db.execute("DELETE FROM journal")
