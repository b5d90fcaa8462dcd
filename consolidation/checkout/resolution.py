"""What a reference turns out to be in the checkout."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from consolidation.checkout.files import Excerpt
from consolidation.checkout.repository import Commit


class State(StrEnum):
    EXISTS = "exists"
    CHANGED = "changed"
    """It exists, and its file or its definition has changed."""
    RENAMED = "renamed"
    MISSING = "missing"
    """With no commit, it was never there. Then it may be an example, or another project's."""
    UNKNOWN = "unknown"
    """It is ignored, outside the project, or part of work that is not merged yet."""


@dataclass(frozen=True)
class Resolution:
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
        """For a claim of that date, to which an earlier change is no news."""
        if self.state is State.CHANGED and time and self.commit and self.commit.time <= time:
            return Resolution(State.EXISTS, self.now, self.lines)
        return self
