"""What a night found."""

from dataclasses import asdict, dataclass, field
from typing import Any

from consolidation.changes.model import Change
from consolidation.tally import Problem, Usage


@dataclass(frozen=True)
class ClaimCounts:
    """How the claims stand. Each is counted once."""

    wrong: int = 0
    """Those with a correction that is pending, or that this run applied."""
    doubted: int = 0
    """Those with a flag."""
    verified: int = 0
    uncheckable: int = 0
    """Those that were judged, with nothing to show whether they hold."""
    unchecked: int = 0


@dataclass(frozen=True)
class Report:
    run: str
    sessions: int = 0
    events: int = 0
    """Both count what was new."""
    changes: list[Change] = field(default_factory=list)
    """Those that it proposed or applied."""
    pending: int = 0
    """Changes that now wait for review, from any run."""
    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    refused: list[dict[str, str]] = field(default_factory=list)
    """The path and cause of each proposal that failed the evidence checks."""
    usage: Usage = field(default_factory=Usage)
    estimate: Usage | None = None
    """What a dry run would have used."""
    unfinished: bool = False
    """Work is left for the next night."""
    held: bool = False
    """The policy held the scope for review."""
    claims: ClaimCounts = field(default_factory=ClaimCounts)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {
            "model_calls": self.usage.calls,
            "changes": [change.as_json() for change in self.changes],
            "problems": [asdict(problem) for problem in self.problems],
            "claims": asdict(self.claims),
            "usage": asdict(self.usage),
            "estimate": self.estimate and asdict(self.estimate),
        }
