"""A diff as a card shows it: whole on the change's own page, and brief in a list."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from consolidation.changes.diff import DiffLine, marked_lines

MOST_LINES = 30

_STANDS_ALONE = re.compile(r"\s*(?:$|---$|[-*+] |\d+[.)] |[a-z_]+:(?: |$))")
"""A blank line, a list item or front matter, none of which helps to read the line beside it."""


@dataclass(frozen=True)
class Shown:
    lines: list[DiffLine]
    cut: bool = False
    """Some changed lines are not among them."""


def shown_lines(diff: str, whole: bool) -> Shown:
    if whole:
        return Shown(list(marked_lines(diff)))
    lines = list(islice(_brief(diff), MOST_LINES + 1))
    return Shown(lines[:MOST_LINES], len(lines) > MOST_LINES)


def _brief(diff: str) -> Iterator[DiffLine]:
    """A `hunk` line stands wherever something is left out between two lines of a file."""
    previous, skipped = "file", False
    for line in marked_lines(diff):
        if line.role == "hunk" or (
            line.role == "context" and _STANDS_ALONE.match(line.parts[0][0])
        ):
            skipped = True
            continue
        if skipped and "file" not in (previous, line.role):
            yield DiffLine("hunk", ())
        yield line
        previous, skipped = line.role, False
