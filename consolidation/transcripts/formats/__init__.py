"""One module a format. Each has a `NAME`, `claims(record)` and `read(record, log)`."""

from typing import Protocol

from consolidation.transcripts.formats import (
    atif,
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    gemini,
    lines,
    messages,
    pi,
)
from consolidation.transcripts.log import Log
from consolidation.transcripts.values import Record


class Format(Protocol):
    NAME: str

    def claims(self, entry: Record) -> bool:
        """Whether this record shows that its file is in the format."""

    def read(self, entry: Record, log: Log) -> None:
        """Add the record's events."""


_IN_ORDER: tuple[Format, ...] = (
    gemini,
    claude_code,
    codex,
    pi,
    chatgpt,
    claude_ai,
    atif,
    lines,
    messages,
)
FORMATS = {module.NAME: module for module in _IN_ORDER}
"""The first that claims a record reads the file, so the loosest signatures come last."""
