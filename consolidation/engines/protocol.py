"""The questions that stages put to an engine, and the answers that it may give.

An answer is only a proposal: the stage checks it against the evidence (rule 1). An engine yields
nothing for work that it could not do, and that work is asked again the next night (rule 10).
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Protocol

from consolidation.checkout.lookups import Lookup
from consolidation.memory.notes import Claim, Note
from consolidation.transcripts.events import Event, Session
from consolidation.verify.findings import ClaimDate, Finding, NewNote, Triple


@dataclass(frozen=True)
class UnreadSession:
    """A session with events that the engine has not read."""

    session: Session
    seen: int
    """The engine has read the events up to this id."""
    summary: str
    """Its summary of those events."""


class SubjectKind(Enum):
    ERROR = "error"
    QUESTION = "question"
    SEARCH = "search"

    @property
    def needed(self) -> int:
        """The sessions in which it must occur. Searching is the most ordinary, so it needs more."""
        return 4 if self is SubjectKind.SEARCH else 3


@dataclass(frozen=True)
class Recurrence:
    """An error, a search or a question that several sessions share."""

    kind: SubjectKind
    text: str
    keys: tuple[str, ...]
    """The keys of its subject, and of other subjects that occur in the same events."""
    events: tuple[Event, ...]
    """One for each session, newest first."""


@dataclass(frozen=True)
class RecurrenceAnswer:
    """The answer to a recurrence. With no note, it has none that is worth keeping."""

    recurrence: Recurrence
    note: NewNote | None


@dataclass(frozen=True)
class LearnResult:
    """What the engine learned from a session, up to the event id `seen`."""

    session: str
    seen: int
    summary: str = ""
    bears_on: tuple[str, ...] = ()
    """The ids of the notes that the session is evidence for or against."""
    notes: tuple[NewNote, ...] = ()


@dataclass(frozen=True)
class NoteToCheck:
    note: Note
    claims: tuple[Claim, ...]
    seen: int
    """The claims were judged against the events up to this id. 0 if any of them is new."""
    dates: Mapping[str, ClaimDate]
    """When each claim was written, by its key."""
    ties: tuple[str, ...] = ()
    """The sessions in which learn found something about the note, after `seen`."""
    new: frozenset[str] = frozenset()
    """The keys of the claims that this engine and model have never judged."""
    changed: frozenset[str] = frozenset()
    """The keys of those whose verdict rests on something that the checkout no longer shows."""
    lookups: Mapping[str, tuple[Lookup, ...]] = field(default_factory=dict)
    """What each claim's last verdict rested on."""
    conflicting: tuple[Claim, ...] = ()
    """Claims of other notes that give another value for the same subject."""


@dataclass(frozen=True)
class JudgedClaims:
    """Claims that were judged. One without a finding has nothing to report."""

    claims: tuple[Claim, ...]
    findings: tuple[Finding, ...] = ()
    lookups: Mapping[str, tuple[Lookup, ...]] | None = None
    """What was looked up for each claim. None if the last verdicts still stand."""


@dataclass(frozen=True)
class NotePair:
    """Two notes that similarity nominated, and that no veto stopped."""

    first: Note
    second: Note


@dataclass(frozen=True)
class MergeDecision:
    """The decision on a pair. With no survivor, the two stay apart."""

    pair: NotePair
    survivor: Note | None = None
    text: str = ""
    """The survivor's whole new body, with every detail of both."""
    reason: str = ""


@dataclass(frozen=True)
class TextRequest:
    """A request for a wiki page's title, which adds no fact."""

    texts: tuple[str, ...]
    """What the words stand for."""
    limit: int
    """The most characters that they may have."""


@dataclass(frozen=True)
class ExtractedFacts:
    text: str
    triples: tuple[Triple, ...]


class Engine(Protocol):
    """Supplies the judgement of one run. It is made from that run's `NightContext`."""

    has_model: bool
    judge: str
    """Names the model, if there is one. When the name changes, every claim is judged again."""

    def learn(self, sessions: Sequence[UnreadSession]) -> Iterable[LearnResult]:
        """Read sessions, which come newest first."""

    def answer(self, recurrences: Sequence[Recurrence]) -> Sequence[RecurrenceAnswer] | None:
        """Answer the first few recurrences. Return None if that work is left for the next night."""

    def check(self, notes: Sequence[NoteToCheck]) -> Iterable[JudgedClaims]:
        """Judge claims against the evidence."""

    def merge(self, pairs: Sequence[NotePair]) -> Iterable[MergeDecision]:
        """Decide which pairs say the same thing."""

    def extract(self, texts: Sequence[str]) -> Iterable[ExtractedFacts]:
        """Find the subjects, relations and values in these claims."""

    def generate_text(self, asked: Sequence[TextRequest]) -> Iterable[tuple[TextRequest, str]]:
        """Write the words asked for. Stages have plain words of their own for what is left out."""

    def report(self) -> None:
        """Add to the tally what a reader of the run's summary should know of this engine."""
