"""What an engine claims and cites, before any of it is verified."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Literal, Protocol

from consolidation.changes.model import Verdict
from consolidation.checkout.queries import Query
from consolidation.memory.notes import Claim, Note


@dataclass(frozen=True)
class Quote:
    """Words that the engine says stand in the event with this id."""

    event: int
    text: str


@dataclass(frozen=True)
class CheckoutQuote:
    """Lines that the engine says a query of the checkout gives."""

    query: Query
    text: str = ""
    """Empty to cite the outcome: that nothing was found, or how much."""


class Timed(Protocol):
    """An event, a commit or a witness."""

    @property
    def time(self) -> datetime: ...


@dataclass(frozen=True)
class ClaimDate:
    """When a claim was made (rule 3)."""

    time: datetime
    firm: bool
    """False if only an mtime is known. Then the latest evidence decides, whatever its time."""
    since: datetime
    """Earlier evidence is older than the claim: the start of the session that wrote it."""

    @property
    def is_reviewed(self) -> bool:
        """Whether a change of ours, or a person's edit on review, wrote the claim."""
        return self.since > self.time

    def yields_to(self, said: Timed) -> bool:
        """Whether what was said is late enough to count against the claim."""
        return not self.firm or said.time >= self.since


class Ground(StrEnum):
    """What a finding rests on. All but `EVIDENCE` and `EXPIRED` can only raise a flag."""

    EVIDENCE = "evidence"
    EXPIRED = "expired"
    """The claim's own end date has passed."""
    PASSING = "passing"
    """The note only records passing state."""
    UNATTESTED = "unattested"
    """A rule credited to the user, which only the assistant or external text ever said."""
    RELATIVE_DATE = "relative date"
    """An old note says "tomorrow"."""
    CLASH = "clash"
    """Another note says otherwise."""


@dataclass(frozen=True)
class Finding:
    """An engine's verdict on one claim, with its evidence and perhaps an edit."""

    claim: Claim
    verdict: Verdict
    reason: str = ""
    """In plain words, for the person who reviews it."""
    quotes: tuple[Quote, ...] = ()
    replacement: str | None = None
    """The whole claim as it should read; empty to withdraw it; None to leave it, with a flag."""
    ground: Ground = Ground.EVIDENCE
    related: tuple[Note, ...] = ()
    """The other side of a clash."""
    lines: tuple[CheckoutQuote, ...] = ()
    """Quotes from the checkout. `quotes` are those from sessions."""


@dataclass(frozen=True)
class Triple:
    """What a claim says of one thing, in the claim's own words."""

    subject: str
    relation: str
    """Empty if only punctuation joins the two."""
    value: str

    def __str__(self) -> str:
        return " → ".join(filter(None, (self.subject, self.relation, self.value)))


@dataclass(frozen=True)
class NewNote:
    """A note that the engine proposes, with the quotes of events and files that it rests on."""

    title: str
    text: str
    type: Literal["user", "feedback", "project", "reference"]
    reason: str
    quotes: tuple[Quote, ...]
    lines: tuple[CheckoutQuote, ...] = ()
