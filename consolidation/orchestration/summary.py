"""What a flow found, in counts. Only `Result.remarks` may quote a note; Prefect never gets it."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from consolidation.api.report import Report
from consolidation.changes.model import Status
from consolidation.store.usage import Usage


class Ending(StrEnum):
    """Worst first."""

    FAILED = "failed"
    HELD = "held"
    UNFINISHED = "unfinished"
    DONE = "done"
    QUIET = "quiet"


class Delay(StrEnum):
    """Why a scope is worth another visit in the same run."""

    BATCH = "batch"
    BUSY = "busy"
    FAULT = "fault"
    MONEY = "money"


@dataclass(frozen=True)
class Result:
    """How one scope's night ended."""

    scope: str
    ending: Ending
    cause: str = ""
    delay: Delay | None = None
    sessions: int = 0
    proposed: int = 0
    applied: int = 0
    pending: int = 0
    problems: int = 0
    usage: Usage = field(default_factory=Usage)
    remarks: tuple[str, ...] = field(default=(), repr=False)
    """The night's problems and notices, for a terminal."""

    @classmethod
    def of(
        cls, scope: str, report: Report, ending: Ending, cause: str = "", delay: Delay | None = None
    ) -> Self:
        statuses = Counter(change.status for change in report.changes)
        return cls(
            scope,
            ending,
            cause,
            delay,
            sessions=report.sessions,
            proposed=statuses[Status.PROPOSED],
            applied=statuses[Status.APPLIED],
            pending=report.pending,
            problems=len(report.problems),
            usage=report.usage,
            remarks=(*(f"{p.path}: {p.message}" for p in report.problems), *report.notices),
        )


@dataclass(frozen=True)
class Summary:
    run: str
    results: tuple[Result, ...]

    def ended(self, ending: Ending) -> list[Result]:
        return [result for result in self.results if result.ending is ending]

    @property
    def pending(self) -> int:
        return sum(result.pending for result in self.results)

    @property
    def applied(self) -> int:
        return sum(result.applied for result in self.results)

    @property
    def proposed(self) -> int:
        return sum(result.proposed for result in self.results)

    @property
    def usage(self) -> Usage:
        return sum((result.usage for result in self.results), Usage())

    @property
    def sentence(self) -> str:
        scopes = ", ".join(f"{len(self.ended(e)):,} {e}" for e in Ending if self.ended(e))
        return (
            f"Run {self.run}. Scopes: {scopes}. Changes: {self.proposed:,} proposed, "
            f"{self.applied:,} applied, {self.pending:,} waiting for review. "
            f"Cost: {dollars(self.usage.cost)}."
        )


def dollars(cost: float) -> str:
    return f"${cost:,.4f}" if 0 < cost < 0.01 else f"${cost:,.2f}"
