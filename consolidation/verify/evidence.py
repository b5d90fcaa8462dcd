"""Evidence whose quotes have been found in their sources, and what it can vouch for."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, time
from functools import cached_property

from consolidation.changes.model import Evidence
from consolidation.checkout.files import Excerpt
from consolidation.checkout.queries import Query
from consolidation.store.claims import Support
from consolidation.text.implied_dates import days_of_change
from consolidation.text.tokens import topic_terms
from consolidation.transcripts.events import WITNESSES, Event, Source


@dataclass(frozen=True)
class Witness:
    """A quoted source that may justify a change: the user, a tool or the checkout (rule 2)."""

    source: Source
    time: datetime
    quoted: str
    said: str
    """All its words, with the call that it answers or the proposal that it agrees to."""
    around: str
    """The conversation or the lines near the quote, which show what it is about."""

    # These are set for an event of a session.
    event: int = 0
    call: str = ""
    failed: bool = False

    # These are set for the checkout.
    query: Query | None = None
    excerpt: Excerpt | None = None
    """The quoted line, or None if the query's outcome is cited."""
    file_text: str = ""
    """The file that the quoted line stands in."""
    is_present: bool = False
    """It shows how things are now, whenever they came about (rule 3)."""
    is_absence: bool = False

    @property
    def is_user(self) -> bool:
        return self.source is Source.USER

    @cached_property
    def topic(self) -> set[str]:
        return topic_terms(self.around)


@dataclass(frozen=True)
class VerifiedEvidence:
    """All the true quotes of a proposal, and those of their sources that are witnesses."""

    evidence: tuple[Evidence, ...] = ()
    witnesses: tuple[Witness, ...] = ()

    def __add__(self, other: "VerifiedEvidence") -> "VerifiedEvidence":
        evidence = dict.fromkeys((*self.evidence, *other.evidence))
        return VerifiedEvidence(tuple(evidence), (*self.witnesses, *other.witnesses))


def evidence_of(event: Event, quote: str) -> Evidence:
    return Evidence(
        session=event.session,
        source=event.source,
        quote=quote,
        time=event.time,
        event=event.id,
        position=event.position,
    )


def as_support(claim_key: str, evidence: Iterable[Evidence]) -> list[Support]:
    """Return the quotes that can confirm a claim, in the form that is stored with the claim."""
    return [
        Support(claim_key, **item.model_dump(exclude={"position"}))
        for item in evidence
        if item.source in (*WITNESSES, Source.PROJECT)
    ]


def changed_on(evidence: Iterable[Evidence], old: str, new: str) -> datetime | None:
    """Return when `old` gave way to `new`, or None if the quotes name no such day, or several."""
    found = {
        day: item.time
        for item in evidence
        if item.source in WITNESSES
        for day in days_of_change(item.quote, item.time.date(), old, new)
    }
    if len(found) != 1:
        return None
    ((day, said),) = found.items()
    return said if day == said.date() else datetime.combine(day, time.min, UTC)
