"""How a change looks in the terminal."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from rich.text import Text

from consolidation.citations import place_of
from consolidation.cli.output import console, plain

if TYPE_CHECKING:
    from consolidation.changes.model import Change, Evidence
    from consolidation.store.claims import Support

_KINDS = {"retire": "red", "rewrite": "yellow", "merge": "magenta", "add": "green", "flag": "cyan"}
_LINES = {
    "removed": ("- ", "red"),
    "added": ("+ ", "green"),
    "context": ("  ", "dim"),
    "file": ("", "bold"),
}
_LONGEST_DIFF = 80
_SPEAKERS = {
    "user": "The user",
    "tool": "A tool",
    "assistant": "The assistant",
    "project": "The project",
}


def _subject(change: "Change") -> str:
    files = change.notes or [edit.path for edit in change.edits]
    if change.derived and change.edits:
        files = [change.edits[0].path]
    more = f" and {len(files) - 2} more" if len(files) > 2 else ""
    return ", ".join(files[:2]) + more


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
    """The reason, the diff with its changed words marked, and each quote.

    A long diff is cut if `whole_in` names a command that shows all of it.
    """
    lines = [headline(change), plain(change.reason)]
    if change.remark:
        lines.append(plain(change.remark, "red"))
    diff = list(diff_lines(change.diff))
    if whole_in and len(diff) > _LONGEST_DIFF:
        rest = f"... and {len(diff) - _LONGEST_DIFF:,} more lines: {whole_in}"
        diff[_LONGEST_DIFF:] = [plain(rest, "bold")]
    lines += diff
    for path, doubted in groupby(() if change.edits else change.revisions, lambda r: r.path):
        lines += [Text(), plain(path, "bold"), *(plain(f"? {r.old}", "cyan") for r in doubted)]
    for evidence in change.evidence:
        lines += [Text(), *quote_lines(evidence)]
    lines += [
        Text(),
        Text(f"Run {change.applied_run or change.run}, engine {change.engine}", "dim"),
    ]
    console().print(*lines, sep="\n")


def quote_lines(evidence: "Evidence | Support") -> list[Text]:
    """Who said it, when and where, then the words."""
    speaker = _SPEAKERS.get(evidence.source, "External text")
    credit = f"{speaker}, {evidence.time:%Y-%m-%d %H:%M} UTC, {place_of(evidence)}"
    return [plain(credit, "dim"), *(plain(f"  > {line}") for line in evidence.quote.split("\n"))]


def diff_lines(diff: str) -> Iterator[Text]:
    from consolidation.changes.diff import marked_lines

    previous = ""
    for line in marked_lines(diff):
        if line.role == "file":
            yield Text()
        if line.role != "hunk":
            sign, style = _LINES[line.role]
            parts = (plain(text, "bold reverse" if changed else "") for text, changed in line.parts)
            yield Text.assemble(sign, *parts, style=style)
        elif previous != "file":
            yield Text("  ...", "dim")
        previous = line.role
