"""What the model engine asks, and what a transport gives back."""

import ssl
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Generic, Literal, Protocol, TypeVar

from pydantic import BaseModel

from consolidation.store.usage import Usage

Tier = Literal["learn", "judge"]
A = TypeVar("A", bound=BaseModel, covariant=True)


@dataclass(frozen=True)
class Request(Generic[A]):
    """One question for a model."""

    label: str
    """Names the request in messages, so it holds no user text."""
    system: str
    """The part that many requests share, which a server can cache."""
    prompt: str
    answer: type[A]
    tier: Tier = "judge"
    max_output: int = 4000
    """Tokens that the answer may take. Room for the model's reasoning is added to it."""
    divisible: bool = False
    """Its parts can be asked instead, so a fault of its content waits for `Asker.give_up`."""
    bounds: tuple[tuple[str, int], ...] = ()
    """The most characters or items of each `Model.field`, for a server that can enforce them."""


class Reason(StrEnum):
    """Why a request has no answer."""

    LIMIT = "limit"
    """It could have passed the cost limit, and was not sent."""
    FATAL = "fatal"
    """No request can succeed until the user acts."""
    PASSING = "passing"
    """The server was busy or broken. The same request may succeed later."""
    TIMEOUT = "timeout"
    INVALID = "invalid"
    REFUSED = "refused"
    TRUNCATED = "truncated"
    REJECTED = "rejected"
    """The server would not take this request, most often for its length."""
    WAITING = "waiting"
    """It is in a batch that has not ended."""
    DRY_RUN = "dry run"

    @property
    def splittable(self) -> bool:
        """Whether the request itself may be at fault, so that its parts could fare better."""
        return self in (self.TIMEOUT, self.INVALID, self.REFUSED, self.TRUNCATED, self.REJECTED)


@dataclass(eq=False)
class Fault(Exception):
    """A request's failure. The message never quotes a prompt, an answer or a server's words."""

    reason: Reason
    message: str
    retry: bool = False
    """Worth another attempt in this run."""
    wait: float | None = None
    """The seconds that the server asked us to wait."""
    sent: bool = True
    """False if the request never reached a server or a program."""
    declined: bool = False
    """True if the server said that it did nothing, which a server error leaves open."""
    detail: str = ""
    """The server's error type and request id. Faults that differ only here are reported once."""


@dataclass(frozen=True)
class Call:
    """A request that is ready to send: redacted, and with its model chosen."""

    key: str
    model: str
    system: str
    prompt: str
    answer: type[BaseModel]
    schema: str
    """The answer's JSON schema."""
    max_tokens: int
    tier: Tier
    bounds: tuple[tuple[str, int], ...] = ()

    @property
    def text(self) -> str:
        """All that the model reads."""
        return self.system + self.schema + self.prompt

    @property
    def instructions(self) -> str:
        """The system text, for a model that learns the answer's form only by reading it."""
        return (
            f"{self.system}\n\nReply with one JSON object and nothing else. "
            f"It must fit this JSON Schema:\n{self.schema}"
        )


@dataclass(frozen=True)
class Reply:
    """What came back, and what it cost."""

    text: str = ""
    usage: Usage = field(default_factory=Usage)
    fault: Fault | None = None


def verification(url: object) -> ssl.SSLContext | bool:
    """How a client verifies this server. Loading certificates is slow, and plain HTTP needs none.

    The empty context trusts nobody, so a redirect to HTTPS fails instead of going unverified.
    """
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if str(url).startswith("http://") else True


class Transport(Protocol):
    """A way to reach a model. `send` is called from several threads at once."""

    def render(self, call: Call) -> str:
        """Exactly what `send` would send."""

    def open(self) -> None:
        """Get ready to send, or raise a fatal `Fault`."""

    def send(self, call: Call) -> Reply:
        """Make one attempt. Raise a `Fault` if no reply came."""

    def close(self) -> None:
        """Free the connections or programs. `open` may follow."""
