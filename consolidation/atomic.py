"""Replace a file in one step, so that no reader sees half of it."""

import os
from pathlib import Path
from uuid import uuid4


def write_bytes(path: Path, data: bytes, *, sync: bool = False, via: Path | None = None) -> None:
    """Write a private temporary file, and rename it to the path.

    With `sync`, the bytes reach the disk first. A caller that holds a lock may name the temporary
    file with `via`, so that it knows what a crash can leave behind.
    """
    temporary = via or path.with_name(f".{path.name}.{uuid4().hex[:8]}.tmp")
    try:
        temporary.touch(0o600)
        write_in_place(temporary, data, sync=sync)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_in_place(path: Path, data: bytes, *, sync: bool = True) -> None:
    """Overwrite an existing file, which keeps its mode and its other names. This is not atomic."""
    with path.open("r+b") as stream:
        stream.write(data)
        stream.truncate()
        if sync:
            os.fsync(stream.fileno())
