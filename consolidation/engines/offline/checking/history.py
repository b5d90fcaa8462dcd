"""What the sessions have said of one claim so far. The last word wins."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

from consolidation.changes.model import Verdict
from consolidation.memory.notes import Claim, Note
from consolidation.transcripts.events import Event
from consolidation.verify.findings import ClaimDate, Finding, Quote


@dataclass(frozen=True)
class Signal:
    """What one event says about one claim."""

    text: str | None
    """The claim as the event proves it to be: the same if it holds, and empty if it is withdrawn.

    None if the event only contradicts it.
    """
    reason: str
    event: Event
    quotes: tuple[Quote, ...]

    @classmethod
    def quoting(cls, text: str | None, reason: str, event: Event, quote: str) -> Self:
        return cls(text, reason, event, (Quote(event.id, quote),))


@dataclass(eq=False)
class ClaimHistory:
    """A claim, with its confirmations, and the edits and the doubt since the last of them."""

    note: Note
    claim: Claim
    dated: ClaimDate | None
    """None if the claim is not to be judged tonight."""
    edits: list[Signal] = field(default_factory=list)
    doubt: Signal | None = None
    confirmations: list[Signal] = field(default_factory=list)

    @property
    def text(self) -> str:
        """The claim with the edits so far."""
        return (self.edits[-1].text if self.edits else None) or self.claim.text

    def add(self, new: Signal) -> None:
        """Take in the next signal. One that is older than the claim can only confirm it."""
        if new.text == self.claim.text:
            self.edits, self.doubt = [], None
            self.confirmations.append(new)
        elif self.dated and self.dated.yields_to(new.event):
            self.doubt = new if new.text is None else None
            if new.text not in (None, self.text):
                self.edits.append(new)

    def findings(self) -> Iterator[Finding]:
        """Yield one edit or flag, or else each confirmation."""
        signals = [*self.edits, *filter(None, [self.doubt])]
        if not signals:
            for one in self.confirmations:
                yield Finding(self.claim, Verdict.SUPPORTED, quotes=one.quotes)
            return
        verdict = Verdict.DISPUTED if self.doubt else Verdict.OUTDATED
        reason = " ".join(dict.fromkeys(one.reason for one in signals))
        quotes = tuple(quote for one in signals for quote in one.quotes)
        yield Finding(self.claim, verdict, reason, quotes, signals[-1].text)
