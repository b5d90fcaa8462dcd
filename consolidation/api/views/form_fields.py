"""Describe a change for Prefect's review form, as the JSON Schema of two fields."""

from typing import Any

from consolidation.api.display import speaker
from consolidation.changes.diff import marked_lines
from consolidation.changes.model import Change, Evidence, citation

_MOST_LINES = 30
_SIGNS = {"file": "", "removed": "- ", "added": "+ "}


def change_fields(number: int, label: str, change: Change | None) -> dict[str, dict[str, Any]]:
    """Return the fields for a change's diff and for the choice. `None` is an erased change.

    A text box is the only part of a field that keeps line breaks. `const` makes Prefect refuse
    an answer in which the box was edited, as the edit would not be applied.
    """
    title, reason, diff, quotes = f"{number}. In {label}", "Its text was forgotten.", "", ""
    if change:
        files = [edit.path for edit in change.edits] if change.derived else change.notes
        title = " ".join([f"{number}. {change.kind}", *files[:1], f"in {label}"])
        reason, diff, quotes = change.reason, _diff(change), " ".join(map(_quote, change.evidence))
    return {
        f"diff_{number}": {"title": title, "description": reason, "default": diff, "const": diff},
        f"change_{number}": {"title": f"Choice for {number}", "description": quotes},
    }


def changed_lines(change: Change) -> list[str]:
    """Return the diff without its context, or the claims that a flag doubts."""
    return [
        _SIGNS[line.role] + "".join(text for text, _ in line.parts)
        for line in marked_lines(change.diff)
        if line.role in _SIGNS
    ] or [f"? {revision.old}" for revision in change.revisions]


def _diff(change: Change) -> str:
    lines = changed_lines(change)
    if (more := len(lines) - _MOST_LINES) > 0:
        lines[_MOST_LINES:] = [f"`dream show {change.id} --all-scopes` has {more} more lines."]
    return "\n".join(lines)


def _quote(evidence: Evidence) -> str:
    place = f", {citation(evidence)}" if evidence.commit else ""
    return f"{speaker(evidence.source)}, {evidence.time:%Y-%m-%d}{place}: “{evidence.quote}”"
