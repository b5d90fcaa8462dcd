"""Prefect keeps the message of every error, and an error can quote a note. None gets through."""

import errno
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from consolidation.errors import BusyError, DreamError, StoreError, UsageError

_LASTING = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG)


class Failure(DreamError):
    """A failure whose message holds no text from a note or a transcript."""


class PassingFailure(Failure):
    """The same work may succeed a moment later."""


class BusyFailure(Failure):
    """Another run holds the scope."""


@contextmanager
def shielded(step: str) -> Iterator[None]:
    """Replace any error by a `Failure` that says what kind it was and where it arose."""
    try:
        yield
    except Failure:
        raise
    except BaseException as error:
        # A panic in a Rust library is no `Exception`, and neither are Prefect's own signals.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise _failure(step, error) from None


def _failure(step: str, error: BaseException) -> Failure:
    if isinstance(error, BusyError):
        return BusyFailure(str(error))
    if isinstance(error, UsageError):  # It speaks of the call and the settings only.
        return Failure(str(error))
    if isinstance(error, StoreError):
        return PassingFailure(f"{step} could not use the scope's store. Run `dream doctor`.")
    remedy = "The same work on the command line shows the whole message."
    if isinstance(error, OSError):
        kind = Failure if error.errno in _LASTING else PassingFailure
        cause = os.strerror(error.errno) if error.errno else type(error).__name__
        return kind(f"{step} failed: {cause}. {remedy}")
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(*Path(frame.filename).parts[-2:])}:{frame.lineno}"
    return Failure(f"{step} failed: {type(error).__name__} at {place}. {remedy}")
