"""Keep users' text out of the errors that Prefect sees.

Prefect stores the message of every error, and an error can quote a note or a transcript.
"""

import errno
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from consolidation.errors import BusyError, DreamError, StoreError, UsageError

_LASTING = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG)


class FlowError(DreamError):
    """An error whose message holds no text from a note or a transcript."""


class TransientError(FlowError):
    """The same work may succeed a moment later."""


class ScopeBusy(FlowError):
    """Another run holds the scope."""


@contextmanager
def redact_errors(step: str) -> Iterator[None]:
    """Replace any error by a `FlowError` that gives only its kind and where it arose."""
    try:
        yield
    except FlowError:
        raise
    except BaseException as error:
        # A panic in a Rust library is no `Exception`, and neither are Prefect's own signals.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise _redacted(step, error) from None


def _redacted(step: str, error: BaseException) -> FlowError:
    if isinstance(error, BusyError):
        return ScopeBusy(str(error))
    if isinstance(error, UsageError):  # It speaks of the call and the settings only.
        return FlowError(str(error))
    if isinstance(error, StoreError):
        return TransientError(f"{step} could not use the scope's store. Run `dream doctor`.")
    remedy = "The same work on the command line shows the whole message."
    if isinstance(error, OSError):
        kind = FlowError if error.errno in _LASTING else TransientError
        cause = os.strerror(error.errno) if error.errno else type(error).__name__
        return kind(f"{step} failed: {cause}. {remedy}")
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(*Path(frame.filename).parts[-2:])}:{frame.lineno}"
    return FlowError(f"{step} failed: {type(error).__name__} at {place}. {remedy}")
