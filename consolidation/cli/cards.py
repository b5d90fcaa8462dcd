"""Print a change in the terminal: its reason, its diff and the evidence that matters most."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from rich.text import Text

from consolidation.cli.output import console, plain, say_in_one_line
from consolidation.tally import counted
from consolidation.text.tokens import terms

if TYPE_CHECKING:
    from consolidation.changes.model import Change, Evidence
    from consolidation.store.claims import Support

_KINDS = {"retire": "red", "rewrite": "yellow", "merge": "magenta", "add": "green", "flag": "cyan"}
_ROLES = {"removed": ("- ", "red"), "added": ("+ ", "green"), "context": ("  ", "dim")}
_MOST_REASONS, _MOST_DIFF_LINES, _MOST_QUOTED_LINES = 12, 80, 5
_WIDEST_QUOTE = 240


class _QuotedLine(NamedTuple):
    quote: int
    number: int
    text: str


def print_list(changes: Iterable["Change"], *, status: bool = True) -> None:
    """Print two lines for each change: what it is, and the start of its reason."""
    for change in changes:
        console().print(_headline(change, status=status))
        say_in_one_line(change.reason, indent=10)


def print_card(change: "Change", whole_in: str = "") -> None:
    """Print a change in full. If `whole_in` names a command that does so, cut long parts short."""
    from consolidation.api.display import file_and_line

    reasons, diff = change.reason.split("\n"), list(diff_lines(change.diff))
    if whole_in and (more := len(reasons[_MOST_REASONS:])):
        reasons[_MOST_REASONS:] = [f"... and {more:,} more reasons"]
    if whole_in and (more := len(diff[_MOST_DIFF_LINES:])):
        diff[_MOST_DIFF_LINES:] = [plain(f"... and {more:,} more lines: {whole_in}", "bold")]
    lines = [_headline(change), plain("\n".join(reasons))]
    if change.remark:
        lines.append(plain(change.remark, "red"))
    lines += diff
    for doubted in () if change.edits else change.revisions:
        lines += [Text(), plain(file_and_line(doubted), "bold"), plain(f"? {doubted.old}", "cyan")]
    old = " ".join(revision.old for revision in change.revisions)
    new = " ".join(r.old if r.new is None else r.new for r in change.revisions)
    new = new if change.revisions else " ".join(edit.new or "" for edit in change.edits)
    lines += evidence_lines(change.evidence, old, new, "`dream show --json` has them all")
    origin = Text(f"Run {change.applied_run or change.run}, engine {change.engine}", "dim")
    console().print(*lines, Text(), origin, sep="\n")


def diff_lines(diff: str) -> Iterator[Text]:
    """Yield each hunk of a diff under `file:line`, where the line is the first that changes."""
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
            sign, style = _ROLES[line.role]
            parts = (plain(text, "bold reverse" if marked else "") for text, marked in line.parts)
            yield Text.assemble(sign, *parts, style=style)


def evidence_lines(
    quotes: Sequence["Evidence | Support"], old: str, new: str, whole_in: str
) -> Iterator[Text]:
    """Yield the quoted lines that bear most on an edit, under who said them, when and where."""
    from consolidation.api.display import speaker
    from consolidation.changes.model import citation

    every = [
        _QuotedLine(index, number, text)
        for index, item in enumerate(quotes)
        for number, text in enumerate(item.quote.split("\n"))
        if text.strip()
    ]
    changed, said = terms(old) ^ terms(new), terms(f"{old} {new}")
    shown = every if len(every) <= _MOST_QUOTED_LINES else _most_relevant(every, changed, said)
    for index, lines in groupby(shown, lambda line: line.quote):
        item = quotes[index]
        origin = f"{speaker(item.source)}, {item.time:%Y-%m-%d %H:%M} UTC, {citation(item)}"
        yield from (Text(), plain(origin, "dim"))
        yield from (plain(f"  > {_shortened(line.text, changed or said)}") for line in lines)
    if rest := len(every) - len(shown):
        yield plain(f"... and {counted(rest, 'more quoted line')}: {whole_in}", "dim")


def _headline(change: "Change", *, status: bool = True) -> Text:
    from consolidation.api.display import subject

    return Text.assemble(
        (change.id, "bold"),
        (f"  {change.kind:8}", _KINDS.get(change.kind, "blue")),
        f"{change.status:11}" if status else "",
        plain(subject(change, with_lines=True)),
    )


def _most_relevant(
    lines: list[_QuotedLine], changed: set[str], said: set[str]
) -> list[_QuotedLine]:
    """Choose the lines with most of the changed terms, then of the claim's, then the latest."""

    def relevance(line: _QuotedLine) -> tuple[int, int, int, int]:
        own = terms(line.text)
        return len(own & changed), len(own & said), line.quote, -line.number

    distinct = {line.text.strip(): line for line in lines}.values()
    related = [line for line in distinct if terms(line.text) & said] or distinct
    return sorted(sorted(related, key=relevance)[-_MOST_QUOTED_LINES:])


def _shortened(text: str, wanted: set[str]) -> str:
    """Cut a long line down to the part with most of the wanted terms."""
    if len(text) <= _WIDEST_QUOTE:
        return text
    margin = _WIDEST_QUOTE // 4
    starts = range(0, len(text), margin)
    best = max(starts, key=lambda start: len(wanted & terms(text[start : start + 2 * margin])))
    start = max(best - margin, 0)
    end = start + _WIDEST_QUOTE
    return f"{'…' * bool(start)}{text[start:end]}{'…' * (end < len(text))}"
