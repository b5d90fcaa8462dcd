"""How far each file has been read."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from consolidation.transcripts.discovery import write_ahead_log


@dataclass
class Bookmark:
    """A row of the table `transcript_files`."""

    path: str
    size: int
    modified: int
    offset: int = 0
    lines: int = 0
    seal: str = ""
    state: bytes = b""
    elsewhere: str | None = None
    """The working directories, a line each, of sessions left unread as other projects'."""


def stamp(path: Path) -> tuple[int, int]:
    """A file's size and mtime. Those of a database take in its write-ahead log."""
    status = path.stat()
    size, modified = status.st_size, status.st_mtime_ns
    if ".json" not in path.name:
        with suppress(OSError):
            log = write_ahead_log(path).stat()
            return size + log.st_size, max(modified, log.st_mtime_ns)
    return size, modified


def printable(path: object) -> str:
    """A path as text that can be stored, even if its bytes are not UTF-8."""
    return os.fsencode(str(path)).decode(errors="backslashreplace")
