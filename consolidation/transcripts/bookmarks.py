"""How far each file has been read."""

import os
from dataclasses import dataclass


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
    """The working directory of a session that was left unread as another project's."""


def printable(path: object) -> str:
    """A path as text that can be stored, even if its bytes are not UTF-8."""
    return os.fsencode(str(path)).decode(errors="backslashreplace")
