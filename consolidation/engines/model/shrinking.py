"""Cut events down to what matters, and mask the secrets of notes, before a model reads them."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cached_property

from consolidation.engines.model.requests import size
from consolidation.memory.notes import Claim, Note, Part
from consolidation.night_context import NightContext
from consolidation.prompts.questions import CUT
from consolidation.text.words import terms
from consolidation.transcripts.events import Event, EventKind, Source
from consolidation.transcripts.redaction import redact

TALK, REPORT, CALL, OUTPUT, PAGE = 140, 400, 400, 600, 300
"""Characters that are kept of the agent's talk, its report on a command, and so on."""
TYPED = 6000
"""A longer turn of the user is mostly a pasted log or document, with their words at its ends."""
MOST_PIECES = 2000
_PIECE = re.compile(r"\S[^\n]{0,200}?(?:[.!?](?=\s)|(?=\n)|\Z)|\S[^\n]{0,200}(?=\s)|\S{1,200}")
_FILE_TOOL = re.compile(
    r"^(?:multi|notebook)?(?:read|edit|write|grep|glob|ls|view|list|todo|task|agent)"
    r"|_(?:file|files|dir|directory|patch|plan|editor)$|replace",
    re.IGNORECASE,
)
_TELLING = re.compile(
    r"error|fail|fatal|denied|not found|no such|deprecat|renam|moved|removed|passed|=>", re.I
)


@dataclass(frozen=True)
class Line:
    """An event as the model sees it."""

    event: Event
    text: str

    @cached_property
    def size(self) -> int:
        return size(self.text) + len(self.event.tool[:40])


def is_shown(event: Event) -> bool:
    """Injected text is withheld, so that a note can neither confirm nor copy itself."""
    return event.source is not Source.INJECTED and not event.rewound and bool(event.text.strip())


def is_file_work(event: Event) -> bool:
    """Whether it is a tool's reading, searching or editing of files, or the agent's bookkeeping."""
    return bool(_FILE_TOOL.search(event.tool))


def allowance(event: Event, previous: Event | None) -> int:
    """The characters to keep of an event."""
    if event.source is Source.USER:
        return TYPED
    if event.source is Source.ASSISTANT and event.kind is EventKind.MESSAGE:
        return REPORT if previous and previous.kind is EventKind.RESULT else TALK
    return {Source.TOOL: OUTPUT, Source.EXTERNAL: PAGE}.get(event.source, CALL)


def shrunk(text: str, length: int, wanted: Set[str] = frozenset()) -> str:
    """About `length` characters: lines with the `wanted` terms, then outcomes, then both ends."""
    if len(text) <= length:
        return text
    spans = [piece.span() for piece in _PIECE.finditer(text)]
    numbers = list(range(len(spans)))
    if not wanted:
        del numbers[MOST_PIECES // 2 : -MOST_PIECES // 2]

    def rank(number: int) -> tuple[int, bool, bool, float]:
        piece = text[slice(*spans[number])]
        inward = min(number + 0.5, len(spans) - 1 - number)
        shared = len(terms(piece) & wanted) if wanted else 0
        return -shared, inward >= 1, not _TELLING.search(piece), inward

    kept: dict[int, tuple[int, int]] = {}
    for number in sorted(numbers, key=rank):
        start, end = spans[number]
        if end - start > length and kept:
            break
        kept[number] = start, min(end, start + length)
        length -= end - start + len(CUT)
    return "".join(_joined(text, sorted(kept.values())))


def _joined(text: str, spans: list[tuple[int, int]]) -> Iterator[str]:
    position = 0
    for start, end in (*spans, (len(text), len(text))):
        gap = text[position:start]
        yield f" {CUT} " if gap.strip() else gap[:8]
        yield text[start:end]
        position = end


def fitted(text: str, room: int, wanted: Set[str] = frozenset()) -> str:
    """The text, shrunk until it takes at most `room` bytes of a prompt."""
    length, short = len(text), text
    while (taken := size(short)) > room and length > 1:
        length = min(length - 1, length * room // taken)
        short = shrunk(text, max(length, 1), wanted)
    return short


def masked(context: NightContext, text: str) -> str:
    return redact(text, context.scope.options.redact)


def masked_span(context: NightContext, path: str, start: int, end: int) -> str:
    """A part of a file, masked also where only the text around it shows it to be a secret."""
    text = context.memory.documents[path].text
    low = max(start - 4000, 0)
    around = masked(context, text[low : end + 4000])
    if (alone := masked(context, text[start:end])) in around:
        return alone
    first = text.count("\n", low, start)
    return "\n".join(around.split("\n")[first : first + text.count("\n", start, end) + 1])


def claim_text(context: NightContext, claim: Claim) -> str:
    if claim.part is Part.DESCRIPTION:
        return masked(context, claim.text)
    return masked_span(context, claim.path, claim.start, claim.end)


def note_body(context: NightContext, note: Note) -> str:
    return masked_span(context, note.path, note.start, note.end)


def note_title(context: NightContext, note: Note) -> str:
    return shrunk(masked(context, " > ".join(note.headings) or note.title), 120)


def note_line(context: NightContext, note: Note, room: int) -> str:
    """A note with its title, in at most `room` bytes."""
    return fitted(f"{note_title(context, note)}: {note_body(context, note)}", room)
