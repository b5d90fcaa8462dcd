"""A correction on one line: where it is, what it changes, and where the evidence stands."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from consolidation.changes.model import Change, Evidence
    from consolidation.scope import Scope

CONTEXT, WIDEST = 2, 60
"""Words that are shown before the changed ones, and the characters of each side."""


def correction_lines(scope: "Scope", change: "Change") -> Iterator[str]:
    """Such as `MEMORY.md:20  "Current version: V7" -> V9  (src/schema.ts:131)`."""
    from consolidation.api.passages import claim_groups

    for revision in (r for copies in claim_groups(change) for r in copies if r.new is not None):
        old, new = _difference(revision.old, revision.new or "")
        cited = max(change.evidence, key=lambda item: _bearing(item, new), default=None)
        source = f"  ({_source(cited)})" if cited else ""
        yield f'{_name(scope, revision.path)}:{revision.line}  "{old}" -> {new}{source}'


def _difference(old: str, new: str) -> tuple[str, str]:
    """The changed words after a little of what leads up to them, and what replaces them."""
    ours, theirs = (text.replace("**", "").split() for text in (old, new))
    steps = [s for s in SequenceMatcher(None, ours, theirs, False).get_opcodes() if s[0] != "equal"]
    if not (theirs and steps):
        return _short(ours), _short(theirs) or "removed"
    (_, first, _, start, _), (_, _, last, _, end) = steps[0], steps[-1]
    if first == last or start == end:  # Words only come or go, so both sides need their context.
        first, start, last, end = max(first - 1, 0), max(start - 1, 0), last + 1, end + 1
    return _short(ours[max(first - CONTEXT, 0) : last]), _short(theirs[start:end])


def _short(words: list[str]) -> str:
    text = " ".join(words)
    return text if len(text) <= WIDEST else shorten(text, WIDEST, placeholder=" …")


def _bearing(item: "Evidence", new: str) -> tuple[int, bool, object]:
    """The quote that holds most of what is new is the one to name."""
    parts = re.findall(r"\d+|[^\W\d]+", new.lower())
    return sum(part in item.quote.lower() for part in parts), bool(item.line), item.time


def _source(item: "Evidence") -> str:
    if item.line:
        return f"{item.file}:{item.line}"
    return f"commit {item.commit[:7]}" if item.commit else f"{item.source}, {item.time:%Y-%m-%d}"


def _name(scope: "Scope", path: str) -> str:
    """An instruction file goes by its path in the project, not by the way there from the memory."""
    file = (scope.root / path).resolve()
    projects = (p for p in map(Path.resolve, scope.projects) if file.is_relative_to(p))
    project = next(projects, None) if path.startswith("../") else None
    return file.relative_to(project).as_posix() if project else path
