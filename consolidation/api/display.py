"""Wording that the terminal, the review page and Prefect's form share."""

from consolidation.changes.edits import paths_of
from consolidation.changes.model import Change, Revision
from consolidation.scope import Scope
from consolidation.transcripts.redaction import redact

_SPEAKERS = {
    "user": "The user",
    "tool": "A tool",
    "assistant": "The assistant",
    "project": "The project",
}


def masked(scope: Scope, text: str) -> str:
    """Return a text as it may be shown, with its secrets masked."""
    return redact(text, scope.options.redact)


def speaker(source: str) -> str:
    """Name the source of a quote, as the start of a sentence."""
    return _SPEAKERS.get(source, "External text")


def file_and_line(revision: Revision) -> str:
    return f"{revision.path}:{revision.line}" if revision.line else revision.path


def subject(change: Change, *, with_lines: bool = False) -> str:
    """Name the first two files that a change is about, and count the others."""
    edited = paths_of(change.edits)
    files = (edited if change.derived else change.notes) or edited or ["the notes"]
    places = {r.path: file_and_line(r) for r in reversed(change.revisions) if with_lines}
    named = ", ".join(places.get(file, file) for file in files[:2])
    return f"{named} and {len(files) - 2:,} more" if len(files) > 2 else named
