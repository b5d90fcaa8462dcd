"""The record of each night: how it ended, what it refused, and what it used of each model."""

from dataclasses import astuple, dataclass
from datetime import datetime

from consolidation.store.database import Database
from consolidation.store.rows import execute, select
from consolidation.tally import Usage

_SUMS = "SELECT run, sum(calls), sum(input_tokens), sum(output_tokens), sum(cost) FROM model_usage"


@dataclass(frozen=True)
class Run:
    """A night, as a row of the table `runs`. The fields are in the order of its columns."""

    id: str
    started: datetime
    engine: str
    ended: datetime | None = None
    outcome: str | None = None
    """`done`, `unfinished` or `failed`. It is None while the night runs, and if it was killed."""
    sessions: int = 0
    events: int = 0
    notes: int = 0
    doubted: int = 0
    changes: int = 0
    problems: int = 0
    budget: int | None = None


def save(db: Database, run: Run) -> None:
    """Store the run, in place of any earlier record of it."""
    values = astuple(run)
    execute(db, f"INSERT OR REPLACE INTO runs VALUES ({', '.join('?' * len(values))})", *values)


def latest(db: Database, limit: int | None = None) -> list[Run]:
    """Return the runs, newest first."""
    return [Run(*row) for row in select(db, "FROM runs ORDER BY started DESC LIMIT ?", limit)]


def find(db: Database, run: str) -> Run | None:
    return next((Run(*row) for row in select(db, "FROM runs WHERE id = ?", run)), None)


def last_budget(db: Database) -> int | None:
    """Return the list's budget in the latest night, which a flag may have set for that night."""
    return next((run.budget for run in latest(db, 1)), None)


def add_refusal(db: Database, run: str, path: str, cause: str, proposal: str) -> None:
    """Record an engine's proposal that failed verification (rule 1)."""
    execute(db, "INSERT INTO refusals VALUES (?, ?, ?, ?)", run, path, cause, proposal)


def refusals(db: Database, run: str) -> list[dict[str, str]]:
    rows = select(db, "SELECT path, cause FROM refusals WHERE run = ?", run)
    return [{"path": path, "cause": cause} for path, cause in rows]


def add_usage(db: Database, run: str, model: str, usage: Usage) -> None:
    if usage != Usage():
        db.execute(
            "INSERT INTO model_usage VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
            "calls = calls + excluded.calls, input_tokens = input_tokens + excluded.input_tokens, "
            "output_tokens = output_tokens + excluded.output_tokens, cost = cost + excluded.cost",
            [run, model, *astuple(usage)],
        )


def run_usage(db: Database, run: str) -> Usage:
    row = db.execute(f"{_SUMS} WHERE run = ? GROUP BY run", [run]).fetchone()
    return Usage(*row[1:]) if row else Usage()


def usage_by_run(db: Database) -> dict[str, Usage]:
    return {run: Usage(*sums) for run, *sums in db.execute(f"{_SUMS} GROUP BY run").fetchall()}
