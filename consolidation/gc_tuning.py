"""Keep Python's cycle collector out of the way of work that builds many lasting objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN = 1_000_000


def collect_rarely() -> None:
    """Make the cycle collector run rarely, for the rest of the process.

    Notes and events form no cycles, and each collection walks all of them.
    """
    gc.set_threshold(_OBJECTS_BETWEEN)


@contextmanager
def rare_collections() -> Iterator[None]:
    """Make the cycle collector run rarely during one block."""
    usual = gc.get_threshold()
    if usual[0] >= _OBJECTS_BETWEEN:  # An outer block, or another thread's, puts it back.
        yield
        return
    collect_rarely()
    try:
        yield
    finally:
        gc.set_threshold(*usual)
