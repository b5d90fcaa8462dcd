"""What a format writes to: it turns messages, calls and results into labelled events."""

import hashlib
from dataclasses import dataclass, field
from time import time_ns
from typing import Any

import orjson

from consolidation.options import Options
from consolidation.transcripts.calls import Call, describe_call
from consolidation.transcripts.events import OWN_REQUEST, WITNESSES, EventKind, Source
from consolidation.transcripts.harness import result_pieces, user_pieces
from consolidation.transcripts.memory_paths import MemoryPaths
from consolidation.transcripts.third_party import split_matches
from consolidation.transcripts.times import DAY, latest_possible, moment

_OPEN_CALLS = 256
_UUID_LENGTH = 32
_DISTINCTIVE = 40
"""A shorter text, such as "yes", may well be said anew in a fork."""


def digest(text: str) -> int:
    """A 64-bit hash."""
    raw = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(raw, signed=True)


@dataclass(slots=True)
class Draft:
    """An event that is not yet redacted or stored."""

    key: int
    """Equal in every copy of the event."""
    echo: int
    """Equal also where the event is replayed under another session or time."""
    session: str
    time: int
    source: Source
    kind: EventKind
    text: str
    cwd: str
    branch: str
    format: str
    path: str
    thread: int | None
    """In a conversation with no id, the key of the event before, and 0 at its start."""
    tool: str = ""
    call_key: int = 0
    call: str = ""
    error: bool = False
    memory_use: str = ""
    memory_path: str = ""
    id: int | None = None
    """Given, with the position, when it is stored."""
    position: int = 0
    undated: bool = False
    """Its `time` is only the latest at which it can have happened."""

    @property
    def is_harness_text(self) -> bool:
        return self.source is Source.INJECTED and self.kind is EventKind.MESSAGE


@dataclass
class Batch:
    """What was read since the last write to the store."""

    drafts: list[Draft] = field(default_factory=list)
    rewound: dict[int, bool] = field(default_factory=dict)
    """By key, the events that were taken back or restored, here or in an earlier batch."""
    own_sessions: set[str] = field(default_factory=set)
    characters: int = 0


@dataclass
class Place:
    """All that is needed to go on where a file ended. It holds no text of any event."""

    format: str = ""
    session: str = ""
    time: int = 0
    cwd: str = ""
    branch: str = ""
    delegated: bool = False
    """Turns with the role `user` come from another agent."""
    outsider: bool = False
    """They come from a program, or from a person who is not known to be the owner."""
    senders: dict[str, int] = field(default_factory=dict)
    """By session, a hash of its one named sender, or 0 once it has had several."""
    lineage: str = ""
    """The first ancestor of a session whose forks replay it with new times."""
    thread: int | None = None
    keys: list[int] = field(default_factory=list)
    """Of each event so far, in order."""
    calls: dict[str, tuple[str, str, str, int]] = field(default_factory=dict)
    fetched: list[str] = field(default_factory=list)
    """Hashes of the paths that the agent downloaded to."""
    own: dict[str, bool] = field(default_factory=dict)
    """For each session whose first user turn has passed, whether that was our own request."""
    state: dict[str, Any] = field(default_factory=dict)
    """The format's own."""


class Log:
    """One file's events. A format sets `at` and `identity`, then adds what the record holds."""

    def __init__(
        self, path: str, name: str, modified: int, memory: MemoryPaths, options: Options
    ) -> None:
        self.path, self.name, self.memory, self.options = path, name, memory, options
        self._now = time_ns() // 1000
        self._saved = latest_possible(name, min(modified, self._now))
        self.batch = Batch()
        self.at = Place(session=name)
        self.identity = ""
        """What tells this record from another with the same text. It is equal in every copy."""
        self.unique = False
        """The identity is the record's id, so a repeat in this file is the same event."""
        self.owner = ""
        """Set where only the session's id tells the record from one in another session."""
        self.forked = False
        """The file may replay an ancestor's events anywhere."""
        self.replaying = False
        """It surely does so now."""
        self.last_reply = ""
        self.unknown = 0
        """How many records were of a type that the format does not know."""
        self.misdated = False
        """A time could not be read, or lay in the future."""
        self.garbled = False
        """The file has bytes that are not UTF-8, so a text with U+FFFD is not what was said."""
        self._undated: list[Draft] = []
        self._used: dict[int, int] = {}
        self._calls: dict[str, Call] = {}
        self._held: set[int] = set()

    def save(self) -> bytes:
        return orjson.dumps({"at": self.at, "used": list(self._used.items())})

    def restore(self, saved: bytes) -> None:
        state = orjson.loads(saved)
        self.at, self._used = Place(**state["at"]), dict(state["used"])
        self._held = set(self.at.keys)

    def begin(self, session: str, *, anonymous: bool = False) -> None:
        """Start another conversation. An anonymous one is known by its content alone."""
        self.at = Place(self.at.format, session or self.name, thread=0 if anonymous else None)
        self._used, self._calls, self._held, self._undated = {}, {}, set(), []

    def date(self, value: Any) -> None:
        """Set the time of what follows. A record with none keeps that of the one before."""
        if not value:
            return
        time = moment(value)
        if not time or time > self._now + DAY:  # A local time with no zone may be hours ahead.
            self.misdated = True
            return
        self.at.time = time
        while self._undated:
            if (draft := self._undated.pop()).session == self.at.session:
                draft.time, draft.undated = time, False

    def set_headless(self, headless: bool) -> None:
        """Say whether the prompts that follow were sent by a program."""
        self.at.outsider = headless and not self.options.trust_headless

    def set_sender(self, sender: str) -> None:
        """Say who wrote the prompts that follow. Where several do, only `owner_ids` are `user`."""
        at, owners = self.at, self.options.owner_ids
        if not sender or owners:
            at.outsider = bool(sender) and sender not in owners
            return
        first = at.senders.setdefault(at.session, digest(sender))
        at.outsider = first != digest(sender)
        if at.outsider and first:
            at.senders[at.session] = 0
            for draft in self.batch.drafts:
                own = draft.session == at.session and draft.key in self._held
                if own and draft.source is Source.USER:
                    draft.source = Source.EXTERNAL

    def identify(self, name: str, *, shared: bool = True) -> None:
        """Give the record's id. `shared` says that sessions may hold copies of one another's."""
        at, self.unique = self.at, bool(name)
        if len(name) >= _UUID_LENGTH:
            self.identity, self.owner = name.lower(), ""
        else:
            self.identity = f"{name} {at.time}"
            self.owner = "" if at.time and shared else at.session

    def user(self, text: str) -> None:
        """Add a turn with the role `user`, of which only a part may be a person's."""
        for source, piece in user_pieces(text):
            self.say(Source.INJECTED if self.at.delegated else source, piece)

    def say(self, source: Source, text: str) -> None:
        if not text or text.isspace():
            return
        at = self.at
        if source is Source.USER and at.session not in at.own:
            at.own[at.session] = text.lstrip().startswith(OWN_REQUEST)
            if at.own[at.session]:
                self._disown()
        if source is Source.USER and at.outsider:
            source = Source.EXTERNAL
        if source is Source.ASSISTANT:
            self.last_reply = text
        self._add(source, EventKind.MESSAGE, text)

    def call(self, call_id: str, tool: str, arguments: Any) -> None:
        call = self._describe(tool, arguments)
        self.at.fetched = [*self.at.fetched, *call.downloads][-_OPEN_CALLS:]
        source = Source.INJECTED if call.memory_use else Source.ASSISTANT
        draft = self._add(source, EventKind.CALL, call.text or tool or "call", call_id)
        draft.tool, draft.memory_use, draft.memory_path = tool, call.memory_use, call.memory_path
        self._calls[call_id] = call
        calls = self.at.calls
        calls.pop(call_id, None)
        calls[call_id] = (tool, call.result, call.memory_use, draft.key)
        if len(calls) > _OPEN_CALLS:
            self._calls.pop(oldest := next(iter(calls)), None)
            del calls[oldest]

    def _describe(self, tool: str, arguments: Any) -> Call:
        at = self.at
        return describe_call(tool, arguments, at.cwd, self.memory, self.options, at.fetched)

    def tool_of(self, call_id: str) -> str:
        return self.at.calls[call_id][0] if call_id in self.at.calls else ""

    def source_of(self, call_id: str) -> Source:
        """The source that a result of this call gets."""
        return Source(self.at.calls[call_id][1]) if call_id in self.at.calls else Source.EXTERNAL

    def result(
        self,
        call_id: str,
        text: str,
        *,
        error: bool = False,
        tool: str = "",
        source: Source | None = None,
    ) -> None:
        """Add the result of the latest call with this id. `tool` serves if there is none."""
        if known := self.at.calls.get(call_id):
            (tool, usual, use, call_key), call = known, self._calls.get(call_id)
        else:
            call = self._describe(tool, None)
            usual, use, call_key = call.result, call.memory_use, 0
        (source, text), *reminders = result_pieces(text, source or Source(usual))
        if source is Source.TOOL:
            text, recalled = self.memory.apart(text, self.at.cwd)
            text, foreign = split_matches(text, self.at.cwd)
            reminders += [(Source.INJECTED, recalled), (Source.EXTERNAL, foreign)]
        if text and not text.isspace():
            draft = self._add(Source.INJECTED if use else source, EventKind.RESULT, text, call_id)
            draft.tool, draft.error, draft.memory_use, draft.call_key = tool, error, use, call_key
            if call:
                draft.call, draft.memory_path = call.text, call.memory_path
        for reminder in reminders:
            self.say(*reminder)

    @property
    def mark(self) -> int:
        """The place of the next event, for `rewind`."""
        return len(self.at.keys)

    def rewind(self, start: int, end: int | None = None, *, rewound: bool = True) -> None:
        """Take back the events from one mark up to another, or restore them."""
        self.batch.rewound.update(dict.fromkeys(self.at.keys[start:end], rewound))

    def _disown(self) -> None:
        """Drop the harness text that came before our own request."""
        at, ours = self.at, set(self.at.keys)
        self.batch.drafts = [
            draft
            for draft in self.batch.drafts
            if draft.session != at.session or draft.key not in ours
        ]
        if at.thread is None:
            self.batch.own_sessions.add(at.session)

    def _keys(self, content: str) -> tuple[int, int]:
        if self.at.thread is not None:
            key = digest(f"{self.at.thread}\0{self.identity}\0{content}")
            return key, key
        key = digest(f"{self.identity}\0{content}")
        key = echo = key if self.unique else self._numbered(key)
        if self.owner:
            key = digest(f"{self.owner}\0{echo}")
        if self.at.lineage:
            echo = self._numbered(digest(f"\1{self.at.lineage}\0{content}"))
        replayed = self.replaying or (self.forked and len(content) > _DISTINCTIVE)
        return echo if replayed else key, echo

    def _numbered(self, key: int) -> int:
        """A key of its own for each time that the same thing is said."""
        slot = digest(f"{self.owner}\0{key}") if self.owner else key
        count = self._used[slot] = self._used.get(slot, 0) + 1
        return key if count == 1 else digest(f"{key}\0{count}")

    def _add(self, source: Source, kind: EventKind, text: str, call_id: str = "") -> Draft:
        at = self.at
        # Beside a record's own id, the length and the ends of a long text are enough.
        brief = self.unique and len(text) > 400
        gist = f"{len(text)}{text[:200]}{text[-200:]}" if brief else text
        key, echo = self._keys(f"{kind[0]}\0{call_id}\0{gist}")
        time = at.time or self._saved
        if self.garbled and source in WITNESSES and "\ufffd" in text:
            source = Source.EXTERNAL
        draft = Draft(
            key, echo, at.session, time, source, kind, text,
            at.cwd, at.branch, at.format, self.path, at.thread, undated=not at.time,
        )  # fmt: skip
        if key in self._held:
            return draft
        self._held.add(key)
        at.keys.append(key)
        if at.thread is not None:
            at.thread = key
        if not at.own.get(at.session):
            self.batch.drafts.append(draft)
            if draft.undated and len(self._undated) < _OPEN_CALLS:
                self._undated.append(draft)
            self.batch.characters += len(text) + 500
        return draft
