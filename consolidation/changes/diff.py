"""Compute diffs from files' bytes, and mark the words that changed in them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from itertools import groupby
from typing import Literal

from consolidation.changes.edits import lines_of
from consolidation.changes.plan import Write
from consolidation.memory.notes import file_text
from consolidation.transcripts.redaction import redact

LineRole = Literal["file", "hunk", "context", "removed", "added"]
_PIECES = re.compile(r"\s+|[^\x00-\u2e7f]|\w+|.")
_LONGEST_MARKED = 20_000


@dataclass(frozen=True)
class DiffLine:
    """One line of a diff, ready to be coloured."""

    role: LineRole
    parts: tuple[tuple[str, bool], ...]
    """The line without its sign, in pieces, each with whether it changed."""


def unified(path: str, before: str | None, after: str | None) -> str:
    """Return a unified diff of one file. None stands for no file."""
    names = (
        "/dev/null" if before is None else f"a/{path}",
        "/dev/null" if after is None else f"b/{path}",
    )
    lines = unified_diff(lines_of(before or ""), lines_of(after or ""), *names, n=2)
    unended = "\n\\ No newline at end of file\n"
    return "".join(line if line.endswith("\n") else line + unended for line in lines)


def shown_diff(writes: Sequence[Write], patterns: Sequence[str]) -> str:
    """Return the diff that people see: decoded, with secrets masked, and the index last."""

    def shown(data: bytes | None) -> str | None:
        return None if data is None else redact(file_text(data), patterns)

    ordered = sorted(writes, key=lambda write: write.path.lower().endswith("memory.md"))
    return "".join(unified(w.path, shown(w.before), shown(w.after)) for w in ordered)


def marked_lines(diff: str) -> Iterator[DiffLine]:
    """Yield a diff's lines, with the changed words marked where lines replace others."""
    for changed, group in groupby(_roles(diff), lambda line: line[0] in ("removed", "added")):
        lines = list(group)
        old = "\n".join(text for role, text in lines if role == "removed")
        new = "\n".join(text for role, text in lines if role == "added")
        if changed and old and new and len(old) + len(new) < _LONGEST_MARKED:
            yield from _marked(old, new)
        else:
            yield from (DiffLine(role, ((text, False),)) for role, text in lines)


def _roles(diff: str) -> Iterator[tuple[LineRole, str]]:
    """Yield each line's role and text.

    Lines are counted against the hunk's size, since a removed line that starts with `--` looks like
    a file's header.
    """
    signs: dict[str, LineRole] = {" ": "context", "-": "removed", "+": "added"}
    left, source = 0, ""
    for line in diff.removesuffix("\n").split("\n"):
        if left and line[:1] in signs:
            left -= 2 if line[0] == " " else 1
            yield signs[line[0]], line[1:]
        elif hunk := re.match(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@", line):
            left = int(hunk[1] or 1) + int(hunk[2] or 1)
            yield "hunk", line
        elif line.startswith("--- "):
            source = line[4:]
        elif line == "+++ /dev/null":
            yield "file", f"{source[2:]} (deleted)"
        elif line.startswith("+++ "):
            yield "file", line[6:] + (" (new)" if source == "/dev/null" else "")


def _marked(old: str, new: str) -> Iterator[DiffLine]:
    ours, theirs = _PIECES.findall(old), _PIECES.findall(new)
    steps = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    sides: dict[LineRole, list[tuple[str, bool]]] = {
        "removed": [("".join(ours[a:b]), tag != "equal") for tag, a, b, _, _ in steps],
        "added": [("".join(theirs[a:b]), tag != "equal") for tag, _, _, a, b in steps],
    }
    for role, pieces in sides.items():
        parts: list[tuple[str, bool]] = []
        for text, changed in [*pieces, ("\n", False)]:
            *ended, rest = text.split("\n")
            for piece in ended:
                yield DiffLine(role, tuple(part for part in (*parts, (piece, changed)) if part[0]))
                parts = []
            parts.append((rest, changed))
