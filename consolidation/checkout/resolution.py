"""What a reference turns out to be in the checkout."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from consolidation.checkout.files import LONGEST_LINE, Checkout, Excerpt
from consolidation.checkout.repository import Commit, FileChange


class State(StrEnum):
    EXISTS = "exists"
    CHANGED = "changed"
    """It exists, and its file or its definition has changed."""
    RENAMED = "renamed"
    MISSING = "missing"
    """A commit removed it, or it was never there and may be an example or another project's."""
    UNKNOWN = "unknown"
    """It is ignored, outside the project, or part of work that is not merged yet."""


@dataclass(frozen=True)
class Resolution:
    """The state of a reference, with the lines and the commit that show it."""

    state: State
    now: str = ""
    """The tracked path that is meant, or the new path or name."""
    lines: tuple[Excerpt, ...] = ()
    """Where it stands now, or what stands closest to it."""
    record: Excerpt | None = None
    """The commit that removed, renamed or last changed it."""
    was: str = ""
    """The line that held it before that commit."""

    @property
    def commit(self) -> Commit | None:
        return self.record.commit if self.record else None

    def since(self, time: datetime | None) -> "Resolution":
        """Leave out a change that is older than a claim of this date."""
        if self.state is State.CHANGED and time and self.commit and self.commit.time <= time:
            return Resolution(State.EXISTS, self.now, self.lines)
        return self


def removed_by(checkout: Checkout, change: FileChange, line: str) -> Resolution:
    """Return the resolution of something that stood on a line which this change removed."""
    did = f"removed from {change.path}: {line[:LONGEST_LINE]}"
    record = checkout.record(change.commit, did, change.path)
    return Resolution(State.MISSING, record=record, was=line)
