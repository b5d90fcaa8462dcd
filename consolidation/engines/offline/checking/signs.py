"""What a signal reports."""

from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum

from consolidation.engines.offline.checking.beliefs import Belief
from consolidation.engines.offline.checking.values import Value, values
from consolidation.engines.protocol import Quote
from consolidation.transcripts.events import Event


class Says(IntEnum):
    CONFIRMS = 0
    """The whole claim is said or seen again."""
    HOLDS = 1
    """The doubted value is back in use, or the change was undone."""
    WAVERS = 2
    """It may be back. That is too little to drop a doubt, but enough to stop an edit."""
    HINTS = 3
    """Enough for a flag, if nothing more definite is known about the note."""
    SUGGESTS = 4
    """Enough for a flag."""
    SPELLS_OUT = 5
    """Enough for an edit."""


@dataclass(frozen=True)
class Sign:
    belief: Belief
    says: Says
    event: Event
    quotes: tuple[Quote, ...]
    reason: str = ""
    """It names the signal, in plain words."""
    old: Value | None = None
    """The value that it is about, if not the claim as a whole."""
    new: str = ""
    """What takes that value's place."""

    @property
    def time(self) -> datetime:
        return self.event.time

    def agrees_with(self, other: "Sign") -> bool:
        """Whether both give the same new value, however each spells it."""
        ours, theirs = (values(f"is {sign.new}") for sign in (self, other))
        alike = len(ours) == len(theirs) == 1 and ours[0].equals(theirs[0])
        return alike or self.new.casefold() == other.new.casefold()


def level(spelled_out: bool) -> Says:
    return Says.SPELLS_OUT if spelled_out else Says.SUGGESTS
