"""The ways in which a request can go unanswered, in words that tell the user what to do."""

from dataclasses import dataclass
from enum import StrEnum

LONGEST_WAIT = 60
"""A server that asks for a pause of more seconds than this gets no further request in this run."""
LATER = "The work is left for the next run."


class Reason(StrEnum):
    LIMIT = "limit"
    """It could have passed the cost limit, and was not sent."""
    FATAL = "fatal"
    """No request can succeed until the user acts."""
    TRANSIENT = "transient"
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
        """Whether the request's content may be the cause, so that its halves could fare better."""
        return self in (self.TIMEOUT, self.INVALID, self.REFUSED, self.TRUNCATED, self.REJECTED)


@dataclass(eq=False)
class ModelFault(Exception):
    """A request's failure. The message never quotes a prompt, an answer or a server's words."""

    reason: Reason
    message: str
    retry: bool = False
    """Whether another attempt in this run is worthwhile."""
    wait: float | None = None
    """The seconds that the server asked us to wait."""
    sent: bool = True
    """False if the request never reached a server or a program."""
    declined: bool = False
    """True if the server said that it did nothing, which a server error leaves open."""
    detail: str = ""
    """The server's error type and request id. Faults that differ only here are reported once."""

    @property
    def stops_run(self) -> bool:
        """Whether no further request is worth sending in this run."""
        return self.reason is Reason.FATAL or (self.wait or 0) > LONGEST_WAIT


DRY_RUN = ModelFault(Reason.DRY_RUN, "")
WAITING = ModelFault(
    Reason.WAITING, "A batch has not ended yet. The next run picks up its answers."
)
REFUSED = ModelFault(Reason.REFUSED, f"The model refused to answer. {LATER}")
TRUNCATED = ModelFault(
    Reason.TRUNCATED, f"The model's answer was truncated at its token limit. {LATER}"
)
INVALID = ModelFault(
    Reason.INVALID,
    f"The model's answer was invalid: it held no JSON of the form asked for. {LATER} "
    "If this goes on, choose a stronger model.",
)
REJECTED = ModelFault(Reason.REJECTED, f"The server rejected the request as malformed. {LATER}")


def fatal(message: str, *, sent: bool = True) -> ModelFault:
    return ModelFault(Reason.FATAL, message, sent=sent)


def transient(cause: str) -> ModelFault:
    return ModelFault(Reason.TRANSIENT, f"{cause} {LATER}")


def timed_out(seconds: float) -> ModelFault:
    return ModelFault(
        Reason.TIMEOUT,
        f"The model timed out after {seconds:g} seconds. {LATER} Raise `timeout` if it is slow.",
    )


def over_limit(dollars: float) -> ModelFault:
    message = f"Stopped before the cost limit of ${dollars:g}. {LATER}"
    return ModelFault(Reason.LIMIT, f"{message} Raise --max-cost to do more in one night.")
