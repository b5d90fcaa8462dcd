"""What the events behind an answer's quotes can vouch for, and what they are about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from consolidation.changes.model import Evidence
from consolidation.checkout.files import Excerpt
from consolidation.checkout.queries import Query
from consolidation.store import events
from consolidation.store.database import Database
from consolidation.text.words import FRAMING, NEGATIONS, terms
from consolidation.transcripts.events import Event, EventKind, Source
from consolidation.verify.findings import Quote
from consolidation.verify.quotes import evidence_of, verified

REACH, RESULT_REACH = 2, 8
"""How many events away the talk around a quote lies, and a call's result may."""
WINDOW = 800
"""Characters of a long event that count as being near a quote."""
_ASSENT = re.compile(
    r"\W*(?:yes|yep|yeah|yup|ok(?:ay)?|sure|right|correct|exactly|agreed|good|great|perfect"
    r"|sounds good|go ahead|go with|do (?:it|that)|please do|let['’]?s do)\b(?!\W*(?:but|no)\b)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class CitedEvent:
    """A quoted event of the user or a tool, or something that the checkout shows."""

    source: Source
    time: datetime
    quoted: str
    said: str
    """Its words, with the call that it answers or the proposal that it agrees to."""
    around: str
    """The talk or the lines near the quote, which show what it is about."""
    event: int = 0
    call: str = ""
    failed: bool = False
    query: Query | None = None
    excerpt: Excerpt | None = None
    """None if the query's outcome is cited."""
    is_present: bool = False
    """It shows how things are now, whenever it came about (rule 3)."""
    is_absence: bool = False
    file_text: str = ""
    """The file that a quoted line stands in."""

    @property
    def is_user(self) -> bool:
        return self.source is Source.USER

    @cached_property
    def topic(self) -> set[str]:
        return subject(self.around)


@dataclass(frozen=True)
class VerifiedEvidence:
    evidence: tuple[Evidence, ...]
    witnesses: tuple[CitedEvent, ...]

    def __add__(self, other: "VerifiedEvidence") -> "VerifiedEvidence":
        evidence = dict.fromkeys((*self.evidence, *other.evidence))
        return VerifiedEvidence(tuple(evidence), (*self.witnesses, *other.witnesses))


def subject(text: str) -> set[str]:
    return terms(text) - FRAMING - NEGATIONS


def verify_quotes(db: Database, quotes: Sequence[Quote]) -> VerifiedEvidence:
    """Raises `Refused` unless every quote is true. A quoted call brings its result along."""
    cited = events.events_by_id(db, [quote.event for quote in quotes])
    evidence = list(verified(quotes, cited))
    cited = {item.event: cited[item.event] for item in evidence}
    near = {
        number: events.neighbours(db, event, RESULT_REACH)
        for number, event in cited.items()
        if event.is_evidence or event.kind is EventKind.CALL
    }
    heard = {number: event for number, event in cited.items() if event.is_evidence}
    for call in (event for event in cited.values() if event.kind is EventKind.CALL):
        result = next((event for event in near[call.id] if _answers(event, call)), None)
        if result and result.is_evidence and result.id not in heard:
            heard[result.id], near[result.id] = result, near[call.id]
            opening = result.text.strip().partition("\n")[0][:WINDOW]
            evidence += [evidence_of(result, opening)] if opening else []
    witnesses = [_witness(event, evidence, near[event.id], cited) for event in heard.values()]
    evidence.sort(key=lambda item: (item.time, item.event))
    return VerifiedEvidence(tuple(evidence), tuple(witnesses))


def _answers(result: Event, call: Event) -> bool:
    later = result.kind is EventKind.RESULT and result.position > call.position
    return later and bool(result.call) and call.text.startswith(result.call)


def _witness(
    event: Event, evidence: Sequence[Evidence], near: Sequence[Event], cited: dict[int, Event]
) -> CitedEvent:
    quotes = [item.quote for item in evidence if item.event == event.id]
    heard = [e for e in near if e.source is not Source.INJECTED and not e.rewound]
    vouched = [e for e in heard if e.kind is EventKind.CALL and _answers(event, e)][-1:]
    if event.source is Source.USER and _ASSENT.match(event.text):
        before = [e for e in heard if e.position < event.position][-1:]
        vouched += [e for e in before if e.id in cited and e.source is Source.ASSISTANT]
    places = [max(event.text.find(quote), 0) for quote in quotes] or [0]
    around = [event.text[max(place - WINDOW, 0) : place + WINDOW] for place in places]
    around += [
        f"{e.call} {e.text[:WINDOW]} {e.text[WINDOW:][-WINDOW:]}"
        for e in heard
        if 0 < abs(e.position - event.position) <= REACH
    ]
    around += [item.quote for item in evidence if any(item.event == e.id for e in vouched)]
    said = "\n".join([event.text, event.call, *(e.text for e in vouched)])
    context = " ".join([event.call, *quotes, *around])
    quoted = " ".join(quotes)
    return CitedEvent(
        event.source, event.time, quoted, said, context, event.id, event.call, event.error
    )
