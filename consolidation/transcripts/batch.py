"""Events that were read and are not stored yet, and the hashes by which they are known again.

An event's `key` is equal in every copy of it: in a backup, a newer export or a resumed session. Its
`echo` is equal even where a fork replays it under another session or time. Both are stored, so a
change to how they are made would store every known event a second time.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from hashlib import blake2b

from consolidation.tally import Problem
from consolidation.transcripts.discovery import Bookmark
from consolidation.transcripts.events import EventKind, Source
from consolidation.transcripts.limits import CALL_CHARACTERS, EVENT_CHARACTERS

_COLOUR_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

_DISTINCTIVE_LENGTH = 40
"""A shorter text, such as "yes", may well be said anew in a fork."""


@dataclass(slots=True)
class NewEvent:
    """An event before it is stored. `Event` explains the fields that both have."""

    key: int
    echo: int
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


def hash64(text: str) -> int:
    """Return a stable hash that fits a signed 64-bit column."""
    hashed = blake2b(text.encode(errors="replace"), digest_size=8)
    return int.from_bytes(hashed.digest(), signed=True)


@dataclass(slots=True)
class KeyMaker:
    """Makes the keys of one file's events. For most formats, `start_record` sets its fields."""

    identity: str = ""
    """What tells the current record from another with the same text. It is equal in every copy."""
    unique: bool = False
    """The identity is the record's id, so a repeat in this file is the same event."""
    owner: str = ""
    """The session's id, where only that tells the record from one in another session."""
    forked: bool = False
    """The file may replay an ancestor's events anywhere."""
    replaying: bool = False
    """The current record is known to be such a replay."""
    counts: dict[int, int] = field(default_factory=dict)
    """How often each text has occurred in the session, by its hash."""

    def make(
        self, kind: EventKind, call_id: str, text: str, thread: int | None, lineage: str
    ) -> tuple[int, int]:
        """Return the key and the echo of an event. `Position` explains `thread` and `lineage`."""
        if self.unique and len(text) > 400:  # Beside a record's id, the length and ends suffice.
            text = f"{len(text)}{text[:200]}{text[-200:]}"
        content = f"{kind[0]}\0{call_id}\0{text}"
        if thread is not None:
            key = hash64(f"{thread}\0{self.identity}\0{content}")
            return key, key
        key = hash64(f"{self.identity}\0{content}")
        key = echo = key if self.unique else self._numbered(key)
        if self.owner:
            key = hash64(f"{self.owner}\0{echo}")
        if lineage:
            echo = self._numbered(hash64(f"\1{lineage}\0{content}"))
        replayed = self.replaying or (self.forked and len(content) > _DISTINCTIVE_LENGTH)
        return echo if replayed else key, echo

    def _numbered(self, key: int) -> int:
        """Return a different key for each time that the same thing is said."""
        slot = hash64(f"{self.owner}\0{key}") if self.owner else key
        count = self.counts[slot] = self.counts.get(slot, 0) + 1
        return key if count == 1 else hash64(f"{key}\0{count}")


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
