"""How far each file has been read, and whether it has changed since."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from consolidation.transcripts.discovery import write_ahead_log

_SEALED_BYTES = 1 << 16


@dataclass
class Bookmark:
    """A row of the table `transcript_files`, whose migration explains each column."""

    path: str
    size: int
    modified: int
    offset: int = 0
    lines: int = 0
    seal: str = ""
    state: bytes = b""
    elsewhere: str | None = None
    """The working directories, a line each, of other projects' sessions, which were not read."""


def size_and_mtime(path: Path) -> tuple[int, int]:
    """Return a file's size and mtime. Those of a database include its write-ahead log."""
    status = path.stat()
    size, modified = status.st_size, status.st_mtime_ns
    if ".json" not in path.name:
        with suppress(OSError):
            log = write_ahead_log(path).stat()
            return size + log.st_size, max(modified, log.st_mtime_ns)
    return size, modified


def seal(file: IO[bytes], size: int) -> str:
    """Hash both ends of the first `size` bytes, to tell a grown file from a rewritten one."""
    length = min(size, _SEALED_BYTES)
    ends = (os.pread(file.fileno(), length, start) for start in (0, size - length))
    return hashlib.sha256(b"".join(ends)).hexdigest()[:32]


def printable(path: object) -> str:
    """Return a path as text that can be stored, even if its bytes are not UTF-8."""
    return os.fsencode(str(path)).decode(errors="backslashreplace")
