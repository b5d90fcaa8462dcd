"""The hashes by which an event is recognised when it is read again.

An event's `key` is equal in every copy of it: in a backup, a newer export or a resumed session. Its
`echo` is equal even where a fork replays it under another session or time. Both are stored, so a
change to how they are made would store every known event a second time.
"""

from dataclasses import dataclass, field
from hashlib import blake2b

from consolidation.transcripts.events import EventKind

_DISTINCTIVE_LENGTH = 40
"""A shorter text, such as "yes", may well be said anew in a fork."""


def hash64(text: str) -> int:
    """Return a stable hash that fits a signed 64-bit column."""
    return int.from_bytes(
        blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True
    )


@dataclass(slots=True)
class KeyMaker:
    """Makes the keys of one file's events. `EventLog.set_id` sets its fields for most formats."""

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
