"""Pages and counts of the change log, for the review page."""

from collections.abc import Collection, Sequence

from consolidation.store.changes import Row, select_changes
from consolidation.store.database import Database

_OF_RUN = "($1::VARCHAR IS NULL OR $1 IN (run, applied_run))"


def pending(db: Database, kinds: Sequence[str], offset: int, limit: int) -> list[Row]:
    """In the order of `kinds`, then of proposal."""
    clauses = (
        "WHERE status = 'proposed' AND list_contains($1, kind) "
        f"ORDER BY list_position($1, kind), number LIMIT {limit:d} OFFSET {offset:d}"
    )
    return select_changes(db, clauses, [list(map(str, kinds))])


def status_counts(db: Database, run: str | None) -> dict[str, int]:
    query = f"SELECT status, count(*) FROM changes WHERE {_OF_RUN} GROUP BY status"
    return dict(db.execute(query, [run]).fetchall())


def decided(
    db: Database, statuses: Collection[str], run: str | None, offset: int, limit: int
) -> list[Row]:
    """The latest decision first."""
    clauses = (
        f"WHERE {_OF_RUN} AND list_contains($2, status) "
        "ORDER BY coalesce(decided_at, proposed_at) DESC, number DESC "
        f"LIMIT {limit:d} OFFSET {offset:d}"
    )
    return select_changes(db, clauses, [run, list(map(str, statuses))])


def last_position(db: Database, session: str) -> int:
    query = "SELECT coalesce(max(position), 0) FROM events WHERE session = ? AND NOT rewound"
    return int(db.execute(query, [session]).fetchall()[0][0])
