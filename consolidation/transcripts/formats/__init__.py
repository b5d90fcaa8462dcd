'''The transcript formats that are files of JSON, one module each.

A file's format is told from its content, whatever its name. The reader has already unpacked and
decoded the file, and split it into records: its lines, the items of its outer list, or the one
document. The first format that recognises a record then reads that record and all later ones.

To add a format:

1. Write a module in this folder. This is a whole one, and `copilot.py` is a short real one:

    """Acme's session logs, which have one record on each line."""

    from consolidation.transcripts.events import Source
    from consolidation.transcripts.log import EventLog
    from consolidation.transcripts.values import Record, lower, string

    NAME = "acme"

    def recognises(entry: Record) -> bool:
        return "acme_session" in entry

    def read(entry: Record, log: EventLog) -> None:
        log.at.session = string(entry.get("acme_session")) or log.at.session
        log.at.cwd = string(entry.get("cwd")) or log.at.cwd
        # Call this even if there are no ids. A time is text, or a number since 1970 in any unit.
        # Acme never copies a record into another session, so equal ids there are other records.
        log.start_record(string(entry.get("id")), entry.get("time"), shared=False)
        kind, text = lower(entry.get("type")), string(entry.get("text"))
        if kind == "prompt":
            log.message(Source.USER, text)
        elif kind == "reply":
            log.message(Source.ASSISTANT, text)
        elif kind == "call":
            log.call(string(entry.get("call")), string(entry.get("tool")), entry.get("input"))
        elif kind == "result":
            log.result(string(entry.get("call")), text, error=entry.get("failed") is True)
        else:
            log.unknown += 1  # A file that has only such records is reported.

2. Import it below and add it to `_IN_ORDER`, before `lines` and `messages`. If the agent keeps all
   projects' sessions in one folder, also add it to `MIXES_PROJECTS`. Otherwise every scope that
   names the folder reads them all.
3. Add a sample to `samples()` in `tests/support/transcripts.py`, which says what it must hold.
   `pytest tests/transcripts` then reads it packed, re-encoded, cut short, copied and damaged. Pin
   the keys of its events in `STORED_KEYS`, in `tests/transcripts/test_incremental.py`.
4. Name it under "Transcripts" in `docs/schema.md`, and in `CHANGELOG.md`.
5. Users now give its folder in `transcripts`. For `dream init` to find it too, add the agent to
   `memory/hosts/agents.py` and `sessions.py`, and to the table in `docs/configuration.md`.

Any field may be missing or of the wrong type, so take values out with the functions of `values.py`.
Give `Source.USER` only to what a person typed. System prompts, summaries and other text of the
agent's own program are `Source.INJECTED`, and attachments are `Source.EXTERNAL`. A result with no
text is dropped, so give a command that failed silently some, such as its exit code. The rest is
done for you: labelling tools' results, redaction, skipping known events and resuming a grown file.

If one record is a whole conversation, call `log.begin(session)` and loop over its messages, as
`atif.py` does. `blocks.read_content` reads Anthropic's and OpenAI's content blocks. A tool's
results are evidence only if `sources/calls.py` knows its name. An agent that keeps its
sessions in SQLite gets a module in `databases/` instead.
'''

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
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.values import Record


class TranscriptFormat(Protocol):
    """What each module in this folder provides."""

    NAME: str
    """It is stored with each session and bookmark, so it never changes."""

    def recognises(self, entry: Record) -> bool:
        """Return whether this record shows that its file is in the format."""

    def read(self, entry: Record, log: EventLog) -> None:
        """Add the record's events. Raise ValueError("it has no ...") to report and skip it."""


_IN_ORDER: tuple[TranscriptFormat, ...] = (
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
"""The formats that recognise the most come last."""
FORMATS = {module.NAME: module for module in _IN_ORDER}
MIXES_PROJECTS = {codex.NAME, copilot.NAME, antigravity.NAME, cline.NAME}
"""The formats whose agents keep all projects' sessions in one folder, told apart by `at.cwd`."""


def format_of(entry: Record) -> str:
    """Return the name of the first format that recognises the record, or ""."""
    return next((name for name, known in FORMATS.items() if known.recognises(entry)), "")


def read_record(value: Any, log: EventLog) -> None:
    """Add one record's events. Raises ValueError with the cause, if it is malformed."""
    entry = {"messages": value} if isinstance(value, list) else value
    if not isinstance(entry, dict):
        raise ValueError("it is not a JSON object")
    log.at.format = log.at.format or format_of(entry)
    if log.at.format:
        FORMATS[log.at.format].read(entry, log)
    else:
        log.unknown += 1
