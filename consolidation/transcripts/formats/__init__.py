"""One module a format. Each has a `NAME`, `claims(record)` and `read(record, log)`."""

from typing import Any, Protocol

from consolidation.transcripts.formats import (
    antigravity,
    atif,
    chatgpt,
    claude_ai,
    claude_code,
    cline,
    codex,
    copilot,
    cursor,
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
    copilot,
    antigravity,
    cursor,
    cline,
    chatgpt,
    claude_ai,
    atif,
    lines,
    messages,
)
FORMATS = {module.NAME: module for module in _IN_ORDER}
"""The first that claims a record reads the file, so the loosest signatures come last."""
FILED_TOGETHER = {codex.NAME, copilot.NAME, antigravity.NAME, cline.NAME}
"""The formats whose agents keep all projects' sessions in one folder."""


def format_of(entry: Record) -> str:
    """The name of the format that claims the record, or ""."""
    return next((name for name, known in FORMATS.items() if known.claims(entry)), "")


def read_record(value: Any, log: Log) -> None:
    """Add one record's events. Raises ValueError with the cause, if it is malformed."""
    entry = {"messages": value} if isinstance(value, list) else value
    if not isinstance(entry, dict):
        raise ValueError("it is not a JSON object")
    log.at.format = log.at.format or format_of(entry)
    if log.at.format:
        FORMATS[log.at.format].read(entry, log)
    else:
        log.unknown += 1
