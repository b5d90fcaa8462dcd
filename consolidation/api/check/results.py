"""What `dream check` finds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from consolidation.memory import Memory
from consolidation.memory.notes import Claim
from consolidation.tally import Problem

if TYPE_CHECKING:
    from consolidation.store.usage import Usage


@dataclass(frozen=True)
class CheckFinding:
    """A claim that the repository contradicts, with secrets masked."""

    file: str
    """Relative to the repository."""
    line: int
    claim: str
    reason: str
    value: str
    """What is right, if that is known."""
    corrected: str | None
    """The claim as `fix` writes it. Empty to remove it, and None if a person must decide."""
    commit: str
    """The commit that made it false: its id, `staged`, or nothing if it never held."""
    proved: bool = True
    """False for a model's doubt."""
    fixed: bool = False


@dataclass
class CheckResult:
    """The files and the number of claims that were checked, and what is wrong with them."""

    root: Path
    files: list[str] = field(default_factory=list)
    claims: int = 0
    findings: list[CheckFinding] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    unfinished: bool = False
    """A model left claims unjudged."""
    usage: "Usage | None" = None


def file_of(memory: Memory, claim: Claim) -> Path:
    """Return the real path of the file that holds the claim."""
    return (memory.layout.root / claim.path).resolve()


def place_of(memory: Memory, claim: Claim, root: Path) -> tuple[str, int]:
    """Return the claim's file, relative to `root`, and its line."""
    line = memory.documents[claim.path].text.count("\n", 0, claim.start) + 1
    return file_of(memory, claim).relative_to(root).as_posix(), line
