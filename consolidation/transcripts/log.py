"""The `EventLog`, to which a format adds messages, tool calls and results."""

import re
from dataclasses import dataclass, field
from time import time_ns
from typing import Any

import orjson

from consolidation.options import Options
from consolidation.transcripts.batch import EventBatch, KeyMaker, NewEvent, hash64
from consolidation.transcripts.events import OWN_REQUEST, WITNESSES, EventKind, Source
from consolidation.transcripts.sources.calls import ToolCall, describe_call
from consolidation.transcripts.sources.markup import split_prompt, split_result
from consolidation.transcripts.sources.memory_paths import MemoryPaths
from consolidation.transcripts.sources.third_party import split_matches
from consolidation.transcripts.values import SECOND, microseconds

_MOST_REMEMBERED = 256
"""The most calls, downloads and undated events that a session keeps track of."""
_UUID_LENGTH = 32
_BYTES_PER_EVENT = 500
_DAY = 86_400 * SECOND
_DAY_IN_NAME = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")


@dataclass
class Position:
    """Where a file's reading stands. It is saved in the file's bookmark, so keep its field names.

    It must hold no text of any event, since it is not redacted.
    """

    format: str = ""
    session: str = ""
    time: int = 0
    cwd: str = ""
    branch: str = ""
    delegated: bool = False
    """Prompts come from another agent, as they do in a subagent's session."""
    outsider: bool = False
    """Prompts come from a program, or from a person who is not known to be the owner."""
    senders: dict[str, int] = field(default_factory=dict)
    """By session, a hash of its one named sender, or 0 once it has had several."""
    lineage: str = ""
    """The first ancestor of a session whose forks replay it with new times."""
    thread: int | None = None
    """In a conversation with no id, the key of the last event, or 0 before the first."""
    keys: list[int] = field(default_factory=list)
    """The key of each event so far, in order."""
    calls: dict[str, tuple[str, str, str, int]] = field(default_factory=dict)
    """By id, each recent call's tool, the source of its result, its use of memory and its key."""
    fetched: list[str] = field(default_factory=list)
    """Hashes of the paths that the agent downloaded to."""
    own: dict[str, bool] = field(default_factory=dict)
    """For each session whose first prompt has passed, whether that was dream's own request."""
    state: dict[str, Any] = field(default_factory=dict)
    """Any JSON values that the format needs to remember between records."""


class EventLog:
    """Turns what a format finds in one file into labelled events, and adds them to `batch`."""

    def __init__(
        self, path: str, name: str, modified: int, memory: MemoryPaths, options: Options
    ) -> None:
        """`name` is that of a session with no id, and `modified` is in microseconds."""
        self.path, self.name, self.options = path, name, options
        self.batch = EventBatch()
        self.at = Position(session=name)
        self.keys = KeyMaker()
        self.last_reply = ""
        self.unknown = 0
        """How many records were of a type that the format does not know."""
        self.misdated = False
        """A time could not be read, or lay in the future."""
        self.garbled = False
        """The file has bytes that are not UTF-8, so a text with U+FFFD is not what was said."""
        self._memory = memory
        self._now = time_ns() // 1000
        self._default_time = _latest_possible(name, min(modified, self._now))
        self._undated: list[NewEvent] = []
        self._calls: dict[str, ToolCall] = {}
        self._seen: set[int] = set()

    def save(self) -> bytes:
        """Return the state from which `restore` goes on when the file has grown."""
        return orjson.dumps({"at": self.at, "used": list(self.keys.counts.items())})

    def restore(self, saved: bytes) -> None:
        state = orjson.loads(saved)
        self.at, self.keys.counts = Position(**state["at"]), dict(state["used"])
        self._seen = set(self.at.keys)

    def begin(self, session: str, *, anonymous: bool = False) -> None:
        """Start another session. An anonymous one has no id, and is known by its content."""
        self.at = Position(self.at.format, session or self.name, thread=0 if anonymous else None)
        self.keys.counts, self._calls, self._seen, self._undated = {}, {}, set(), []

    def set_time(self, value: Any) -> None:
        """Set the time of what follows. An empty value keeps that of the record before."""
        if not value:
            return
        time = microseconds(value)
        if not time or time > self._now + _DAY:  # A local time with no zone may be hours ahead.
            self.misdated = True
            return
        self.at.time = time
        while self._undated:
            if (event := self._undated.pop()).session == self.at.session:
                event.time, event.undated = time, False

    def start_record(self, record_id: str, time: Any, *, shared: bool = True) -> None:
        """Give the record's id, or "" if it has none, and its time as `set_time` takes it.

        With `shared`, a record with the same id and time in another session is a copy, as after a
        resume, and is stored once. Pass False if the agent never copies records.
        """
        self.set_time(time)
        at, keys = self.at, self.keys
        keys.unique = bool(record_id)
        if len(record_id) >= _UUID_LENGTH:
            keys.identity, keys.owner = record_id.lower(), ""
        else:
            keys.identity = f"{record_id} {at.time}"
            keys.owner = "" if at.time and shared else at.session

    def set_headless(self, headless: bool) -> None:
        """Say whether the prompts that follow were sent by a program."""
        self.at.outsider = headless and not self.options.trust_headless

    def set_sender(self, sender: str) -> None:
        """Say who wrote the prompts that follow. Where several do, only `owner_ids` are `user`."""
        at, owners = self.at, self.options.owner_ids
        if not sender or owners:
            at.outsider = bool(sender) and sender not in owners
            return
        first = at.senders.setdefault(at.session, hash64(sender))
        at.outsider = first != hash64(sender)
        if at.outsider and first:  # This is a group, so the first sender may not be the owner.
            at.senders[at.session] = 0
            for event in filter(self._is_of_session, self.batch.events):
                if event.source is Source.USER:
                    event.source = Source.EXTERNAL

    def message(self, source: Source, text: str) -> None:
        """Add a message. In the user's, harness markup and pasted mail get their own sources."""
        if source is not Source.USER:
            self._add_message(source, text)
            return
        for origin, piece in split_prompt(text):
            self._add_message(Source.INJECTED if self.at.delegated else origin, piece)

    def verbatim(self, text: str) -> None:
        """Add words that are wholly the user's, such as their answer to the agent's question."""
        self._add_message(Source.USER, text)

    def call(self, call_id: str, tool: str, arguments: Any) -> None:
        """Add a tool call. Its arguments may be any JSON value, or a string that holds one."""
        at = self.at
        call = describe_call(tool, arguments, at.cwd, self._memory, self.options, at.fetched)
        if call.downloads:
            at.fetched = [*at.fetched, *call.downloads][-_MOST_REMEMBERED:]
        source = Source.INJECTED if call.memory_use else Source.ASSISTANT
        event = self._add(source, EventKind.CALL, call.text or tool or "call", call_id)
        event.tool, event.memory_use, event.memory_path = tool, call.memory_use, call.memory_path
        self._calls[call_id] = call
        at.calls.pop(call_id, None)
        at.calls[call_id] = (tool, call.result_source, call.memory_use, event.key)
        if len(at.calls) > _MOST_REMEMBERED:
            self._calls.pop(oldest := next(iter(at.calls)), None)
            del at.calls[oldest]

    def result(
        self,
        call_id: str,
        text: str,
        *,
        error: bool = False,
        tool: str = "",
        source: Source | None = None,
    ) -> None:
        """Add the result of the latest call with this id. `tool` is used if there is no such call.

        What the call did decides the result's source, unless the format knows better.
        """
        at, call = self.at, self._calls.get(call_id)
        if known := at.calls.get(call_id):
            tool, usual, use, call_key = known
        else:
            call = describe_call(tool, None, at.cwd, self._memory, self.options, at.fetched)
            usual, use, call_key = call.result_source, call.memory_use, 0
        source = source or Source(usual)
        text, others = split_result(text)
        if source is Source.TOOL:
            text, notes = self._memory.split_matches(text, at.cwd)
            text, foreign = split_matches(text, at.cwd)
            if notes or foreign:
                others += [(Source.INJECTED, notes), (Source.EXTERNAL, foreign)]
        if text and not text.isspace():
            event = self._add(Source.INJECTED if use else source, EventKind.RESULT, text, call_id)
            event.tool, event.error, event.memory_use, event.call_key = tool, error, use, call_key
            if call:
                event.call, event.memory_path = call.text, call.memory_path
        for origin, piece in others:
            self._add_message(origin, piece)

    def tool_of(self, call_id: str) -> str:
        """Return the name of the tool that a call used, or "" for an unknown call."""
        return self.at.calls[call_id][0] if call_id in self.at.calls else ""

    def source_of(self, call_id: str) -> Source:
        return Source(self.at.calls[call_id][1]) if call_id in self.at.calls else Source.EXTERNAL

    @property
    def count(self) -> int:
        """The number of events so far, which is also the index of the next one."""
        return len(self.at.keys)

    def rewind(self, start: int, end: int | None = None, *, rewound: bool = True) -> None:
        """Take back the events from one index up to another, or restore them."""
        self.batch.rewound.update(dict.fromkeys(self.at.keys[start:end], rewound))

    def _is_of_session(self, event: NewEvent) -> bool:
        return event.session == self.at.session and event.key in self._seen

    def _add_message(self, source: Source, text: str) -> None:
        if not text or text.isspace():
            return
        at = self.at
        if source is Source.ASSISTANT:
            self.last_reply = text
        elif source is Source.USER:
            if at.session not in at.own:
                at.own[at.session] = text.lstrip().startswith(OWN_REQUEST)
                if at.own[at.session]:
                    self._drop_session()
            source = Source.EXTERNAL if at.outsider else source
        self._add(source, EventKind.MESSAGE, text)

    def _drop_session(self) -> None:
        """Leave out a session that dream started, with the harness text that opened it."""
        self.batch.events = [e for e in self.batch.events if not self._is_of_session(e)]
        if self.at.thread is None:
            self.batch.own_sessions.add(self.at.session)

    def _add(self, source: Source, kind: EventKind, text: str, call_id: str = "") -> NewEvent:
        """Return the event, and add it to the batch unless it is a repeat or dream's own."""
        at = self.at
        key, echo = self.keys.make(kind, call_id, text, at.thread, at.lineage)
        if self.garbled and source in WITNESSES and "\ufffd" in text:
            source = Source.EXTERNAL
        event = NewEvent(
            key, echo, at.session, at.time or self._default_time, not at.time, source, kind, text,
            at.cwd, at.branch, at.format, self.path, at.thread,
        )  # fmt: skip
        if key in self._seen:
            return event
        self._seen.add(key)
        at.keys.append(key)
        if at.thread is not None:
            at.thread = key
        if not at.own.get(at.session):
            self.batch.events.append(event)
            self.batch.size += len(text) + _BYTES_PER_EVENT
            if event.undated and len(self._undated) < _MOST_REMEMBERED:
                self._undated.append(event)
        return event


def _latest_possible(name: str, modified: int) -> int:
    """Return the latest time of a file with no times in it, going by its name and its mtime."""
    named = _DAY_IN_NAME.search(name)
    day = microseconds(named[0]) if named else None
    return min(modified, day + _DAY - SECOND) if day else modified
