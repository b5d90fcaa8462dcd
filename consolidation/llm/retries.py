"""Retry a request after a transient fault, and stop asking a server that keeps failing.

These are the only retries of a request. The anthropic SDK's own are off: they obey a Retry-After
of any length, and repeat a call that timed out, which may be billed twice and pass the cost limit.
"""

from dataclasses import dataclass, replace
from threading import Event

from consolidation.llm import faults
from consolidation.llm.faults import LONGEST_WAIT, ModelFault, Reason
from consolidation.llm.request import ModelCall, ModelReply
from consolidation.llm.transports import Transport
from consolidation.store.usage import Usage

WAITS = (1.0, 4.0)
"""Seconds before each retry, unless the server names its own."""
MOST_FAILURES = 12
"""After this many transient faults in a row, the server is to blame and not the requests."""


def retry_delay(fault: ModelFault, retries: int) -> float | None:
    """Return the seconds to wait before the next attempt, or None if there should be none."""
    if not fault.retry or retries == len(WAITS) or (fault.wait or 0) > LONGEST_WAIT:
        return None
    return WAITS[retries] if fault.wait is None else fault.wait


def send_with_retries(transport: Transport, call: ModelCall, stopped: Event) -> ModelReply:
    """Send a call, and return the last attempt's reply with the usage of them all.

    A call that timed out may have been billed in full, so it counts at its worst.
    """
    used, retries = Usage(), 0
    while True:
        try:
            reply = transport.send(call)
            return replace(reply, usage=used + reply.usage)
        except ModelFault as fault:
            used += call.worst if fault.reason is Reason.TIMEOUT else Usage(int(fault.sent))
            if (delay := retry_delay(fault, retries)) is None or stopped.wait(delay):
                return ModelReply("", used, fault)
            retries += 1


@dataclass
class CircuitBreaker:
    """Stops a run's calls for good once they cannot succeed."""

    fault: ModelFault | None = None
    """Why no further call is made."""
    failures: int = 0

    def trip(self, fault: ModelFault) -> None:
        self.fault = self.fault or fault

    def watch(self, fault: ModelFault | None) -> None:
        """Count how a call ended. Trip on a hopeless fault, or on too many failures in a row."""
        if fault and fault.stops_run:
            self.trip(fault)
        elif fault and fault.reason in (Reason.TRANSIENT, Reason.TIMEOUT):
            self.failures += 1
            if self.failures >= MOST_FAILURES:
                cause = f"{MOST_FAILURES} requests in a row failed, so no more were sent."
                self.trip(faults.transient(cause))
        else:
            self.failures = 0
