"""Events that were read and are not stored yet."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

from consolidation.tally import Problem
from consolidation.transcripts.bookmarks import Bookmark
from consolidation.transcripts.events import EventKind, Source
from consolidation.transcripts.limits import CALL_CHARACTERS, EVENT_CHARACTERS

_COLOUR_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@dataclass(slots=True)
class NewEvent:
    """An event before it is stored. `Event` explains the fields that both have."""

    key: int
    echo: int
    """`keys.py` explains these two hashes."""
    session: str
    time: int
    """In microseconds since 1970."""
    undated: bool
    """The record has no time, and `time` is the latest at which it can have been written."""
    source: Source
    kind: EventKind
    text: str
    cwd: str
    branch: str
    format: str
    path: str
    thread: int | None
    """In a conversation with no id, the key of the event before, and 0 for the first event."""
    tool: str = ""
    call_key: int = 0
    call: str = ""
    error: bool = False
    memory_use: str = ""
    memory_path: str = ""
    id: int | None = None
    """Assigned, with the position, when the event is stored."""
    position: int = 0

    @property
    def is_harness_text(self) -> bool:
        """Whether the agent's program wrote this message. Such messages alone make no session."""
        return self.source is Source.INJECTED and self.kind is EventKind.MESSAGE


@dataclass
class EventBatch:
    """What was read since the last write to the store. It is stored in one transaction."""

    events: list[NewEvent] = field(default_factory=list)
    rewound: dict[int, bool] = field(default_factory=dict)
    """By key, the events of this or an earlier batch that were taken back (True) or restored."""
    own_sessions: set[str] = field(default_factory=set)
    """Sessions that dream itself started, which are never stored."""
    bookmarks: list[Bookmark] = field(default_factory=list)
    """One for each file that ends in this batch."""
    problems: list[Problem] = field(default_factory=list)
    size: int = 0
    """Roughly the bytes of memory that the events take."""


def remove_colour_codes(events: Sequence[NewEvent]) -> None:
    """Remove terminal colour codes from results. One inside a secret would hide it."""
    for event in events:
        if "\x1b" in event.text and event.kind is EventKind.RESULT:
            event.text = _COLOUR_CODES.sub("", event.text)


def mask_events(events: Sequence[NewEvent], mask: Callable[[str], str]) -> None:
    """Pass every text of the events through `mask`, once for each distinct text."""
    mask = cache(mask)
    for e in events:
        e.text, e.call, e.tool = mask(e.text), mask(e.call), mask(e.tool)
        e.cwd, e.branch, e.memory_path = mask(e.cwd), mask(e.branch), mask(e.memory_path)


def shorten_events(events: Sequence[NewEvent]) -> None:
    """Cut texts to their limits. Do this after masking, which would miss half of a secret."""
    half = EVENT_CHARACTERS // 2
    for event in events:
        event.call = event.call[:CALL_CHARACTERS]
        if (excess := len(text := event.text) - EVENT_CHARACTERS) > 0:
            event.text = f"{text[:half]}\n[{excess:,} characters left out]\n{text[-half:]}"
