"""The calls, tokens and dollars that each run used of each model.

Every report holds a `Usage`, so this module does not import DuckDB, which is slow to load.
"""

from dataclasses import astuple, dataclass
from operator import add
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from consolidation.store.database import Database

_SUMS = "SELECT run, sum(calls), sum(input_tokens), sum(output_tokens), sum(cost) FROM model_usage"


@dataclass(frozen=True)
class Usage:
    """What some requests used, or are expected to. `cost` is in dollars."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(add, astuple(self), astuple(other)))


def add_usage(db: "Database", run: str, model: str, usage: Usage) -> None:
    if usage != Usage():
        db.execute(
            "INSERT INTO model_usage VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
            "calls = calls + excluded.calls, input_tokens = input_tokens + excluded.input_tokens, "
            "output_tokens = output_tokens + excluded.output_tokens, cost = cost + excluded.cost",
            [run, model, *astuple(usage)],
        )


def run_usage(db: "Database", run: str) -> Usage:
    row = db.execute(f"{_SUMS} WHERE run = ? GROUP BY run", [run]).fetchone()
    return Usage(*row[1:]) if row else Usage()


def usage_by_run(db: "Database") -> dict[str, Usage]:
    return {run: Usage(*sums) for run, *sums in db.execute(f"{_SUMS} GROUP BY run").fetchall()}
