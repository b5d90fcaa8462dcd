"""Rule 1: find each quote in the event it names, and record what is refused."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice, pairwise

from consolidation.changes.model import Evidence
from consolidation.memory.encoding import readable
from consolidation.night_context import NightContext
from consolidation.store import lessons
from consolidation.store.database import Database
from consolidation.text.words import phrase_pattern, words
from consolidation.transcripts.events import Event, Source
from consolidation.transcripts.redaction import redact
from consolidation.verify.findings import Quote

_CLAUSE_END = re.compile(
    r"[.!?;:,|](?=\s|$)|[\n。！？，；()]|\s[-–—]+\s|\s(?=(?:and|but|so|because|since)\s)"
)
_GUTTER = re.compile(r"^\s*(?:\S+:)?\d+[\t→:|]")
"""The line number that a file's listing, or grep, puts before a line."""
_LONG_ENOUGH = 6
"""Words that count as a clause wherever they were cut from."""
_WIDEST = 200
_MOST_MATCHES = 20


class Refused(Exception):
    """An engine's proposal failed a check. The message says which, and quotes no text."""


def record_refusal(
    context: NightContext, db: Database, path: str, cause: Refused, proposal: str
) -> None:
    masked = redact(readable(proposal), context.scope.options.redact)
    lessons.add_refusal(db, context.run, path, str(cause), masked)


def verified(quotes: Sequence[Quote], events: Mapping[int, Event]) -> tuple[Evidence, ...]:
    """The quotes as they really stand, widened to whole clauses, in order of time."""
    found = set()
    for quote in quotes:
        event = events.get(quote.event)
        if event is None:
            raise Refused("it cites an event that does not exist")
        if event.source is Source.INJECTED or event.rewound:
            raise Refused("it cites injected text or a turn that was taken back")
        if clause := _clause(event.text, quote.text):
            found.add(evidence_of(event, clause))
    if quotes and not found:
        raise Refused("a quote is less than a clause")
    return tuple(sorted(found, key=lambda item: (item.time, item.event, item.quote)))


def evidence_of(event: Event, quote: str) -> Evidence:
    return Evidence(
        session=event.session,
        source=event.source,
        quote=quote,
        time=event.time,
        event=event.id,
        position=event.position,
    )


def _clause(text: str, quoted: str) -> str | None:
    """None if the words are there, but are too few to count."""
    pattern = phrase_pattern(quoted.strip().removeprefix("…").removesuffix("…"))
    # A sentence's stop is often added to, or left off, the words that are quoted.
    matches = list(islice(pattern.finditer(text), _MOST_MATCHES)) or list(
        islice(phrase_pattern(quoted.strip().rstrip(".!,;")).finditer(text), _MOST_MATCHES)
    )
    if not matches or not words(quoted):
        raise Refused("a quote is not in the event that it names")
    return next(filter(None, (_widened(text, match) for match in matches)), None)


def _widened(text: str, match: re.Match[str]) -> str | None:
    """The clauses that the match touches, so that no "not" is cut off. None if it is too little."""
    start, end = match.span()
    low, high = max(start - _WIDEST, 0), min(end + _WIDEST, len(text))
    ends = _CLAUSE_END.finditer(text, low, high)
    edges = sorted({low, high, *(edge for found in ends for edge in found.span())})
    clauses = [(a, b) for a, b in pairwise(edges) if a < end and b > start]
    whole = [(a, b) for a, b in clauses if not words(text[a:start]) and not words(text[end:b])]
    count = len(words(match[0]))
    complete = any(words(text[a:b]) for a, b in whole) and count > 1
    before = _GUTTER.sub("", text[low:start].rpartition("\n")[2])
    whole_line = not words(before + text[end:high].partition("\n")[0])
    if complete or whole_line or count >= _LONG_ENOUGH:
        return text[clauses[0][0] : clauses[-1][1]].strip()
    return None
