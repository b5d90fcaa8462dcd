"""What a flow found, in counts."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from consolidation.changes.model import Status
from consolidation.stages.report import Report
from consolidation.tally import Usage

HELD = "The policy held its changes: the night would change an unusual share of its notes."


class Ending(StrEnum):
    """How a scope's night ended, worst first."""

    FAILED = "failed"
    HELD = "held"
    UNFINISHED = "unfinished"
    DONE = "done"
    QUIET = "quiet"


class RetryCause(StrEnum):
    """Why a scope is worth another pass in the same run."""

    BATCH = "batch"
    BUSY = "busy"
    CRASH = "crash"
    COST_LIMIT = "cost limit"


@dataclass(frozen=True)
class ScopeResult:
    """How one scope's night ended."""

    scope: str
    ending: Ending
    cause: str = ""
    retry: RetryCause | None = None
    sessions: int = 0
    proposed: int = 0
    applied: int = 0
    pending: int = 0
    problems: int = 0
    usage: Usage = field(default_factory=Usage)
    remarks: tuple[str, ...] = field(default=(), repr=False)
    """The night's problems and notices. They may quote a note, so Prefect never gets them."""

    @classmethod
    def of(
        cls,
        scope: str,
        report: Report,
        ending: Ending,
        cause: str = "",
        retry: RetryCause | None = None,
    ) -> Self:
        statuses = Counter(change.status for change in report.changes)
        return cls(
            scope,
            ending,
            cause,
            retry,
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
    results: tuple[ScopeResult, ...]

    def ended(self, ending: Ending) -> list[ScopeResult]:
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
