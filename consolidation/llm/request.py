"""What the client works with: a request, its call, the transport and the reply."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Generic, Literal, Protocol, TypeVar

from pydantic import BaseModel

from consolidation.llm.faults import ModelFault
from consolidation.tally import Usage

Tier = Literal["learn", "judge"]
"""Which of the two models answers: the cheap one that reads sessions, or the strong one."""
A = TypeVar("A", bound=BaseModel, covariant=True)


@dataclass(frozen=True)
class Request(Generic[A]):
    label: str
    """Names the request in messages, so it holds no user text."""
    system: str
    """The part that many requests share, which a server can cache."""
    prompt: str
    answer: type[A]
    tier: Tier = "judge"
    max_output: int = 4000
    """Tokens that the answer may take. Room for the model's reasoning is added to it."""
    bounds: Mapping[str, int] = field(default_factory=dict)
    """The most characters or items of each `Model.field`, for a server that can enforce them."""


@dataclass(frozen=True, kw_only=True)
class ModelCall(Request[BaseModel]):
    """A request that is ready to send: redacted, and with its model chosen."""

    key: str
    """The hash under which its answer is cached."""
    model: str
    schema: str
    """The answer's JSON schema."""
    max_tokens: int
    worst: Usage
    """The most that it can cost."""

    @property
    def text(self) -> str:
        """All that the model reads."""
        return self.system + self.schema + self.prompt

    @property
    def instructions(self) -> str:
        """The system text with the schema, for a model that has no structured output."""
        return (
            f"{self.system}\n\nReply with one JSON object and nothing else. "
            f"It must fit this JSON Schema:\n{self.schema}"
        )


@dataclass(frozen=True)
class ModelReply:
    """What came back from a call, not yet validated, and what it cost."""

    text: str = ""
    usage: Usage = field(default_factory=Usage)
    fault: ModelFault | None = None


class Transport(Protocol):
    """A way to reach a model. `send` is called from several threads at once."""

    def render(self, call: ModelCall) -> str:
        """Return exactly what `send` would send."""

    def open(self) -> None:
        """Get ready to send, or raise a fatal `ModelFault`."""

    def send(self, call: ModelCall) -> ModelReply:
        """Make one attempt. Raise a `ModelFault` if no reply came."""

    def close(self) -> None:
        """Free the connections or programs. `open` may follow."""


class PendingCalls:
    """The distinct calls of one `ModelClient.ask`. Each moves from `due` to `results`, by key."""

    def __init__(self, calls: Iterable[ModelCall], progress: Callable[[int, int], None]) -> None:
        self.due: dict[str, ModelCall] = {}
        for call in calls:
            self.due.setdefault(call.key, call)
        self.results: dict[str, BaseModel | ModelFault] = {}
        self._progress, self._total = progress, len(self.due)
        progress(0, self._total)

    def resolve(self, key: str, result: BaseModel | ModelFault) -> None:
        del self.due[key]
        self.results[key] = result
        self._progress(len(self.results), self._total)

    def affordable(self, limit: float) -> list[ModelCall]:
        """Return the due calls, without those that no night could pay for and would block it."""
        return [call for call in self.due.values() if call.worst.cost <= limit]
