"""What one event says about one claim."""

from dataclasses import dataclass

from consolidation.transcripts.events import Event
from consolidation.verify.findings import Quote


@dataclass(frozen=True)
class Signal:
    text: str | None
    """The claim as the event proves it to be: the same if it holds, and empty if it is withdrawn.

    None if the event only contradicts it.
    """
    reason: str
    event: Event
    quotes: tuple[Quote, ...]


def signal(text: str | None, reason: str, event: Event, quote: str) -> Signal:
    return Signal(text, reason, event, (Quote(event.id, quote),))
