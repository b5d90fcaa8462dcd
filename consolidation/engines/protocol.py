"""The questions that stages put to an engine, and the answers that it may give.

An answer is only a proposal: the stage checks it against the evidence (rule 1). An engine yields
nothing for work that it could not do, and that work is asked again the next night (rule 10).
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from consolidation.checkout.lookups import Lookup
from consolidation.engines.subjects import Kind
from consolidation.memory.notes import Claim, Note
from consolidation.transcripts.events import Event, Session
from consolidation.verify.findings import (
    CheckoutQuote,
    ClaimDate,
    Finding,
    Quote,
    Triple,
)


@dataclass(frozen=True)
class Unread:
    """A session with events that the engine has not read."""

    session: Session
    seen: int
    """It has read the events up to this id."""
    summary: str


@dataclass(frozen=True)
class NewNote:
    title: str
    text: str
    type: Literal["user", "feedback", "project", "reference"]
    reason: str
    quotes: tuple[Quote, ...]
    lines: tuple[CheckoutQuote, ...] = ()


@dataclass(frozen=True)
class Recurrence:
    """An error, a search or a question that several sessions share."""

    kind: Kind
    text: str
    keys: tuple[str, ...]
    """Of its subject, and of others that occur in the same events."""
    events: tuple[Event, ...]
    """One for each session, newest first."""


@dataclass(frozen=True)
class Answered:
    """A recurrence was asked about. With no note, it has no answer that is worth keeping."""

    recurrence: Recurrence
    note: NewNote | None


@dataclass(frozen=True)
class LearnResult:
    """What a session held, up to the event id `seen`."""

    session: str
    seen: int
    summary: str = ""
    bears_on: tuple[str, ...] = ()
    """Ids of notes."""
    notes: tuple[NewNote, ...] = ()


@dataclass(frozen=True)
class NoteToCheck:
    """A note with claims to judge."""

    note: Note
    claims: tuple[Claim, ...]
    seen: int
    """They were judged against the events up to this id. 0 if any of them is new."""
    dates: Mapping[str, ClaimDate]
    """By claim key."""
    ties: tuple[str, ...] = ()
    """Sessions that bear on the note, by what learn read after `seen`."""
    new: frozenset[str] = frozenset()
    """The keys of the claims that this judge has never judged."""
    changed: frozenset[str] = frozenset()
    """The keys of those whose verdict rests on something that the checkout no longer shows."""
    lookups: Mapping[str, tuple[Lookup, ...]] = field(default_factory=dict)
    """What each claim's last verdict rested on."""
    rivals: tuple[Claim, ...] = ()
    """Claims of other notes that give another value for the same subject."""


@dataclass(frozen=True)
class Checked:
    """These claims were judged. One without a finding has nothing to report."""

    claims: tuple[Claim, ...]
    findings: tuple[Finding, ...] = ()
    lookups: Mapping[str, tuple[Lookup, ...]] | None = None
    """What was looked up for each claim. None if the last verdicts stand, with their basis."""


@dataclass(frozen=True)
class Pair:
    """Two notes that similarity nominated, and that no veto stopped."""

    first: Note
    second: Note


@dataclass(frozen=True)
class MergeDecision:
    """The decision on a pair. With no survivor, the two stay apart."""

    pair: Pair
    survivor: Note | None = None
    text: str = ""
    """The survivor's whole new body, with every detail of both."""
    reason: str = ""


@dataclass(frozen=True)
class Wording:
    """A request for words that add no fact."""

    kind: Literal["title"]
    """A page's title."""
    texts: tuple[str, ...]
    """What the words stand for."""
    limit: int
    """Characters."""


@dataclass(frozen=True)
class Extracted:
    text: str
    triples: tuple[Triple, ...]


class Engine(Protocol):
    """Made for one run, from its `NightContext`."""

    judge: str
    """Names the model, if there is one. Another judges every claim again."""

    def learn(self, sessions: Sequence[Unread]) -> Iterable[LearnResult]:
        """Read sessions, which come newest first."""

    def answer(self, recurrences: Sequence[Recurrence]) -> Sequence[Answered] | None:
        """Answer the first few that it can. None if that work is left for the next night."""

    def check(self, notes: Sequence[NoteToCheck]) -> Iterable[Checked]:
        """Judge claims against the evidence."""

    def merge(self, pairs: Sequence[Pair]) -> Iterable[MergeDecision]:
        """Decide which pairs say the same thing."""

    def extract(self, texts: Sequence[str]) -> Iterable[Extracted]:
        """Find the subjects, relations and values in these claims."""

    def generate_text(self, asked: Sequence[Wording]) -> Iterable[tuple[Wording, str]]:
        """Find words. Stages have plain words of their own for what it leaves out."""

    def report(self) -> None:
        """Add to the tally what a reader of the run's summary should know of this engine."""
