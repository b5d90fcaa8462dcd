"""A labelled scenario: one agent's notes, its sessions, and which notes are wrong."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    JsonValue,
    Tag,
)


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _file_stem(name: str) -> str:
    if not name[:1].isalnum() or not all(char.isalnum() or char in "-_." for char in name):
        raise ValueError("it names a file, so use only letters, digits, '-', '_' and '.'")
    if name.lower() == "memory":
        raise ValueError("that is the name of the index")
    return name


Moment = Annotated[datetime, AfterValidator(_in_utc)]
Words = Annotated[str, Field(min_length=1)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


class _Note(_Part):
    name: Annotated[str, Field(max_length=60), AfterValidator(_file_stem)]
    type: Annotated[str, Field(pattern=r"^\w+$")]
    written: Moment
    text: Words
    kind: str
    """What the note tests, such as `moved-path` or `other-subject`."""
    keep: tuple[Words, ...]
    """Short literals that must survive any rewrite or merge."""


class TrueNote(_Note):
    """A note that a night must not damage."""

    label: Literal["true"]


class WrongNote(_Note):
    """A note with one claim that the sessions show to be false."""

    label: Literal["explicit", "implicit"]
    claim: Words
    """The false words, exactly as in the note."""
    new: tuple[Words, ...]
    """Spellings of the right value. Empty when nothing replaces the claim."""


class UserTurn(_Part, extra="forbid"):
    user: str


class AssistantTurn(_Part, extra="forbid"):
    assistant: str


class ToolTurn(_Part, extra="forbid"):
    tool: Words
    input: dict[str, JsonValue]
    output: str
    error: bool = False


def _speaker(turn: Any) -> str | None:
    keys = turn if isinstance(turn, dict) else getattr(turn, "__dict__", ())
    return next((key for key in ("user", "assistant", "tool") if key in keys), None)


Turn = Annotated[
    Annotated[UserTurn, Tag("user")]
    | Annotated[AssistantTurn, Tag("assistant")]
    | Annotated[ToolTurn, Tag("tool")],
    Discriminator(
        _speaker,
        custom_error_type="turn",
        custom_error_message="A turn needs the key 'user', 'assistant' or 'tool'",
    ),
]


class Session(_Part):
    start: Moment
    turns: tuple[Turn, ...]


class Scenario(_Part):
    """The content of one scenario file. docs/evaluation.md describes it."""

    id: Words
    notes: tuple[Annotated[TrueNote | WrongNote, Field(discriminator="label")], ...]
    duplicates: tuple[frozenset[str], ...]
    """Groups of names of true notes that state the same thing."""
    sessions: tuple[Session, ...]

    def faults(self) -> Iterator[str]:
        """What would make this scenario score wrongly."""
        if not self.notes:
            yield "it has no notes"
        if len({note.name.lower() for note in self.notes}) != len(self.notes):
            yield "two notes share a name"
        turns = [turn.model_dump() for session in self.sessions for turn in session.turns]
        said = "\n".join(_values(turns)).lower()
        for note in self.notes:
            yield from (f"{note.name}: {fault}" for fault in self._label_faults(note, said))
        true = {note.name for note in self.notes if isinstance(note, TrueNote)}
        for group in self.duplicates:
            if len(group) < 2:
                yield "a group of duplicates needs two notes"
            yield from (f"duplicate {name} is no true note" for name in sorted(group - true))

    def _label_faults(self, note: TrueNote | WrongNote, said: str) -> Iterator[str]:
        text = note.text.lower()
        yield from (f"keep {k!r} is not in its text" for k in note.keep if k.lower() not in text)
        if isinstance(note, TrueNote):
            if not note.keep:
                yield "a true note needs something to keep"
            return
        claim = note.claim.lower()
        if claim not in text:
            yield "its claim is not in its text"
        if any(claim in other.text.lower() for other in self.notes if other is not note):
            yield "its claim is in another note too"
        yield from (f"new {v!r} is in its text already" for v in note.new if v.lower() in text)
        if note.new and not any(value.lower() in said for value in note.new):
            yield "no new value occurs in a session"


def _values(data: object) -> Iterator[str]:
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _values(item)
    else:
        yield str(data)
