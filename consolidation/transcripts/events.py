"""The one event model that every transcript format is read into."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

OWN_REQUEST = "[dream: consolidation request]"
"""The first line of dream's prompts to an agent. A session that opens with it is never stored."""


class Source(StrEnum):
    """Who said it. `USER`, `TOOL` and `PROJECT` justify a correction, and only `USER` a rule."""

    USER = "user"
    TOOL = "tool"
    """What the agent's own commands observed."""
    ASSISTANT = "assistant"
    EXTERNAL = "external"
    """What others wrote: pages, mail, dependencies, programs' prompts, unknown tools' results."""
    INJECTED = "injected"
    """Harness text (what the agent's own program adds), summaries, and any use of memory."""
    PROJECT = "project"
    """The project's committed files and their history. No event has this source."""


WITNESSES = (Source.USER, Source.TOOL)
"""The sources whose events are evidence (rule 2)."""


class EventKind(StrEnum):
    MESSAGE = "message"
    CALL = "call"
    RESULT = "result"


@dataclass(frozen=True, slots=True)
class Event:
    """A stored message, tool call or tool result, with its secrets already redacted."""

    id: int
    """Rises in the order of ingest and is never reused. Progress is recorded as an id."""
    session: str
    """A subagent's events carry the session of its parent, so the two count as one."""
    position: int
    time: datetime
    """In UTC. For a file without times, its mtime, but before every dated session."""
    source: Source
    kind: EventKind
    text: str
    """A message's words, a result's output, or a call's arguments (a shell command as typed)."""
    tool: str = ""
    call: str = ""
    """For a result, the start of the text of the call that produced it."""
    error: bool = False
    cwd: str = ""
    branch: str = ""
    rewound: bool = False
    """The turn was taken back, and is no evidence."""
    memory_use: str = ""
    """`read` or `write`, on a call or result that touches memory."""
    memory_path: str = ""
    """The file that it touches, as the agent spelled it, where known."""

    @property
    def is_evidence(self) -> bool:
        """Whether the event can justify a correction."""
        return self.source in WITNESSES and not self.rewound


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    started: datetime
    ended: datetime
    last_event: int
    """The highest id among its events."""
    events: int
    format: str = ""
    path: str = ""
    cwd: str = ""


def is_side_branch(branch: str) -> bool:
    """Whether work on a session's git branch may never reach the default branch."""
    return branch not in ("", "HEAD", "main", "master", "trunk", "develop", "default")
