"""The lock that a night, or a forgetting, holds on its scope."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from consolidation.errors import BusyError
from consolidation.scope import Scope


@contextmanager
def night_lock(scope: Scope, wait: float = 0) -> Iterator[None]:
    """Keep a second night off the scope. The system frees the lock when its holder dies."""
    lock = FileLock(scope.make_state() / "night.lock", mode=0o600)
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        raise BusyError(
            f"A night is already running on {scope.label}. Try again when it has finished."
        ) from None
    try:
        yield
    finally:
        lock.release()
