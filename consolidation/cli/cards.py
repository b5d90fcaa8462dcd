"""How a change looks in the terminal."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from rich.text import Text

from consolidation.cli.evidence import evidence_lines
from consolidation.cli.output import console, plain

if TYPE_CHECKING:
    from consolidation.changes.model import Change, Revision

_KINDS = {"retire": "red", "rewrite": "yellow", "merge": "magenta", "add": "green", "flag": "cyan"}
_LINES = {"removed": ("- ", "red"), "added": ("+ ", "green"), "context": ("  ", "dim")}
_LONGEST_REASON = 12
_LONGEST_DIFF = 80


def _subject(change: "Change") -> str:
    files = change.notes or [edit.path for edit in change.edits]
    if change.derived and change.edits:
        files = [change.edits[0].path]
    places = {revision.path: _place(revision) for revision in reversed(change.revisions)}
    files = [places.get(file, file) for file in files]
    more = f" and {len(files) - 2} more" if len(files) > 2 else ""
    return ", ".join(files[:2]) + more


def _place(revision: "Revision") -> str:
    return f"{revision.path}:{revision.line}" if revision.line else revision.path


def headline(change: "Change", *, status: bool = True) -> Text:
    return Text.assemble(
        (change.id, "bold"),
        (f"  {change.kind:8}", _KINDS.get(change.kind, "blue")),
        f"{change.status:11}" if status else "",
        plain(_subject(change)),
    )


def print_list(changes: Iterable["Change"], *, status: bool = True) -> None:
    """Two lines a change: what it is, and the start of why."""
    terminal = console()
    for change in changes:
        reason = plain(" " * 10 + " ".join(change.reason.split()), "dim")
        reason.truncate(max(terminal.width, 40), overflow="ellipsis")
        terminal.print(headline(change, status=status), reason, sep="\n")


def print_card(change: "Change", whole_in: str = "") -> None:
    """The reason, the diff with its changed words marked, and the evidence that matters.

    A long diff is cut if `whole_in` names a command that shows all of it.
    """
    reasons = change.reason.split("\n")
    if whole_in and (more := len(reasons) - _LONGEST_REASON) > 0:
        reasons[_LONGEST_REASON:] = [f"... and {more:,} more reasons"]
    lines = [headline(change), plain("\n".join(reasons))]
    if change.remark:
        lines.append(plain(change.remark, "red"))
    diff = list(diff_lines(change.diff))
    if whole_in and len(diff) > _LONGEST_DIFF:
        rest = f"... and {len(diff) - _LONGEST_DIFF:,} more lines: {whole_in}"
        diff[_LONGEST_DIFF:] = [plain(rest, "bold")]
    lines += diff
    for doubted in () if change.edits else change.revisions:
        lines += [Text(), plain(_place(doubted), "bold"), plain(f"? {doubted.old}", "cyan")]
    old = " ".join(revision.old for revision in change.revisions)
    new = " ".join(r.old if r.new is None else r.new for r in change.revisions)
    new = new if change.revisions else " ".join(edit.new or "" for edit in change.edits)
    lines += evidence_lines(change.evidence, old, new, "`dream show --json` has them all")
    lines += [
        Text(),
        Text(f"Run {change.applied_run or change.run}, engine {change.engine}", "dim"),
    ]
    console().print(*lines, sep="\n")


def diff_lines(diff: str) -> Iterator[Text]:
    """Each part of a diff under `file:line`, where the line is the first that changes."""
    from consolidation.changes.diff import marked_lines

    lines, file = list(marked_lines(diff)), ""
    for index, line in enumerate(lines):
        if line.role == "file":
            file = line.parts[0][0]
        elif line.role == "hunk":
            start = int(re.findall(r"\d+", line.parts[0][0])[0])
            changed = (n for n in range(index + 1, len(lines)) if lines[n].role != "context")
            number = max(start + next(changed, index + 1) - index - 1, 1)
            is_whole = file.endswith((" (new)", " (deleted)"))
            if lines[index - 1].role == "file":
                yield Text()
            yield plain(file if is_whole else f"{file}:{number}", "bold")
        else:
            sign, style = _LINES[line.role]
            parts = (plain(text, "bold reverse" if marked else "") for text, marked in line.parts)
            yield Text.assemble(sign, *parts, style=style)
