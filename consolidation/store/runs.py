"""The record of each night."""

from dataclasses import asdict, dataclass
from datetime import datetime

from consolidation.store.database import Database, from_stored, to_stored, transaction
from consolidation.store.rows import insert_rows, select_rows


@dataclass(frozen=True)
class Run:
    id: str
    started: datetime
    engine: str
    ended: datetime | None = None
    outcome: str | None = None
    """`done`, `unfinished` or `failed`. None while it runs, and if it was killed."""
    sessions: int = 0
    events: int = 0
    notes: int = 0
    doubted: int = 0
    changes: int = 0
    problems: int = 0
    budget: int | None = None


def save(db: Database, run: Run) -> None:
    times = {"started": to_stored(run.started), "ended": run.ended and to_stored(run.ended)}
    with transaction(db):
        db.execute("DELETE FROM runs WHERE id = ?", [run.id])
        insert_rows(db, "runs", [asdict(run) | times])


def latest(db: Database, limit: int | None = None) -> list[Run]:
    """Newest first."""
    return _select(db, "ORDER BY started DESC LIMIT ?", limit)


def last_budget(db: Database) -> int | None:
    """The budget of the latest night. A flag may have set it, which later commands do not see."""
    return next((run.budget for run in latest(db, 1)), None)


def find(db: Database, run: str) -> Run | None:
    return next(iter(_select(db, "WHERE id = ?", run)), None)


def _select(db: Database, clauses: str, value: object) -> list[Run]:
    rows = select_rows(db, f"SELECT * FROM runs {clauses}", [value])
    for row in rows:
        row.update({name: from_stored(row[name]) for name in ("started", "ended") if row[name]})
    return [Run(**row) for row in rows]
