"""Rule 1: find each quote in the event it names, and every new value in the evidence."""

import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from consolidation.changes.model import Evidence
from consolidation.engines.desk import Desk
from consolidation.engines.protocol import Quote
from consolidation.language import STOP_WORDS, literals, phrase_pattern, stem, terms, tokens, words
from consolidation.memory.encoding import readable
from consolidation.store import lessons
from consolidation.store.database import Database
from consolidation.transcripts.events import Event, Source
from consolidation.transcripts.redaction import redact

_CLAUSE_END = re.compile(
    r"[.!?;:,|](?=\s|$)|[\n。！？，；()]|\s[-–—]+\s|\s(?=(?:and|but|so|because|since)\s)"
)
_LONG_ENOUGH = 6
"""Words that count as a clause wherever they were cut from."""
_WIDEST = 200
_NUMBER = re.compile(r"(\d+(?:,\d{3})*(?:\.\d+)?)([km]?)(?![a-z])|(\d+(?:\.\d+)?)")
_NUMBER_WORDS = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve"
).split()
_OPENERS = terms("use run keep ask always never do not no only prefer avoid user why how apply")


class Refused(Exception):
    """An engine's proposal failed a check. The message says which, and quotes no text."""


def record_refusal(desk: Desk, db: Database, path: str, cause: Refused, proposal: str) -> None:
    masked = redact(readable(proposal), desk.scope.options.redact)
    lessons.add_refusal(db, desk.run, path, str(cause), masked)


def verified(quotes: Sequence[Quote], events: Mapping[int, Event]) -> tuple[Evidence, ...]:
    """The quotes as they really stand, widened to whole clauses, in order of time."""
    found = set()
    for quote in quotes:
        event = events.get(quote.event)
        if event is None:
            raise Refused("it cites an event that does not exist")
        if event.source is Source.INJECTED or event.rewound:
            raise Refused("it cites injected text or a turn that was taken back")
        found.add(
            Evidence(
                session=event.session,
                source=event.source,
                quote=_clause(event.text, quote.text),
                time=event.time,
                event=event.id,
                position=event.position,
            )
        )
    return tuple(sorted(found, key=lambda item: (item.time, item.event, item.quote)))


def _clause(text: str, quoted: str) -> str:
    match = phrase_pattern(quoted).search(text)
    if not match:
        raise Refused("a quote is not in the event that it names")
    start, end = match.span()
    low, high = max(start - _WIDEST, 0), min(end + _WIDEST, len(text))
    ends = list(_CLAUSE_END.finditer(text, low, high))
    edges = sorted({low, high, *(edge for found in ends for edge in found.span())})
    clauses = [(a, b) for a, b in zip(edges, edges[1:], strict=False) if a < end and b > start]  # noqa: RUF007
    whole = [(a, b) for a, b in clauses if not words(text[a:start]) and not words(text[end:b])]
    count = len(words(match[0]))
    complete = any(words(text[a:b]) for a, b in whole) and count > 1
    if not complete and count < _LONG_ENOUGH and words(text) != words(match[0]):
        raise Refused("a quote is less than a clause")
    return text[clauses[0][0] : clauses[-1][1]].strip()


def invented(text: str, sources: Iterable[str]) -> list[str]:
    """The numbers, paths, names and commands in `text` that no source has."""
    source = "\n".join(sources)
    lowered, stems, numbers = source.casefold(), {stem(w) for w in words(source)}, _numbers(source)
    exact = literals(text)
    missing = []
    for token in (match[0] for match in tokens(text)):
        plain = token.casefold()
        if _NUMBER.match(plain) and re.fullmatch(r"[\d,.]+[a-z]*", plain) and plain.count(".") < 2:
            known = bool(_numbers(plain) & numbers)
        elif plain in exact:
            known = bool(phrase_pattern(plain.rstrip("/")).search(lowered))
        elif plain in _NUMBER_WORDS[2:]:
            known = _numbers(plain) <= numbers
        else:
            common = not token[0].isupper() or plain in STOP_WORDS
            known = common or terms(plain) <= stems | _OPENERS
        if not known:
            missing.append(token)
    return missing


def _numbers(text: str) -> set[Decimal]:
    """`12k`, `12,000` and `12000` are one number."""
    found = {Decimal(_NUMBER_WORDS.index(w)) for w in words(text) if w in _NUMBER_WORDS}
    for digits, scale, plain in _NUMBER.findall(text.casefold()):
        number = Decimal(plain or digits.replace(",", ""))
        found.add(number * {"k": 1000, "m": 1_000_000}.get(scale, 1))
        if scale == "m":  # It may be minutes or metres.
            found.add(number)
    return found
