"""What a piece of work reports while it runs."""

from collections.abc import Callable
from dataclasses import astuple, dataclass, field
from operator import add

Progress = Callable[[str, int, int], None]
"""Called with a label, the units done and the units in all."""


def no_progress(label: str, done: int, total: int) -> None:
    """Report nothing."""


@dataclass(frozen=True)
class Problem:
    """Input that could not be used, or work that could not be done."""

    path: str
    message: str


@dataclass(frozen=True)
class Usage:
    """What some requests used, or are expected to. `cost` is in dollars."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(add, astuple(self), astuple(other)))


@dataclass
class Tally:
    """Counts and messages that the stages of one run add to."""

    sessions: int = 0
    events: int = 0
    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    unfinished: bool = False
    """Whether work was left for the next night."""
    causes: set[str] = field(default_factory=set)
    """Why a model left requests unanswered, as values of `Reason`."""
    estimate: Usage | None = None
    """What the engine would have used, in a dry run."""
    progress: Progress = no_progress

    def problem(self, path: object, message: str) -> None:
        """List bad input. The run still counts as done."""
        if (problem := Problem(str(path), message)) not in self.problems:
            self.problems.append(problem)

    def leave(self, path: object, message: str) -> None:
        """List work that is left for the next night. The run exits with status 1."""
        self.problem(path, message)
        self.unfinished = True

    def notice(self, message: str) -> None:
        """Add a sentence to the run's summary."""
        if message not in self.notices:
            self.notices.append(message)


def counted(count: int, noun: str, plural: str = "") -> str:
    """Write a count with its noun, as in `1 note` or `2,000 notes`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
