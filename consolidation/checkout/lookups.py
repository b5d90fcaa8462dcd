"""The look-ups that a model may ask for: list, grep, read lines and read history."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby, islice
from typing import Any

import re2

from consolidation.checkout.files import LONGEST_LINE, MOST_PAST_BYTES, Checkout, Excerpt, under
from consolidation.checkout.repository import FileChange
from consolidation.tally import counted

MOST_LINES = 80
"""The most lines that one look-up reads or lists."""
MOST_MATCHES, FIRST_OF_A_FILE = 40, 6
"""Matches beyond a file's first few are shown only after those of the other files."""
MOST_COMMITS, LINES_OF_A_COMMIT, LINES_OF_A_SIDE = 8, 3, 2
"""What a history shows: commits, lines of each, and removed or added lines of one file."""
LONGEST_PATTERN = 500


class Tool(StrEnum):
    LIST = "list"
    GREP = "grep"
    COUNT = "count"
    READ = "read"
    HISTORY = "history"


@dataclass(frozen=True)
class Lookup:
    """A question about the checkout. `start` and `end` are the lines to read."""

    tool: Tool
    path: str = ""
    pattern: str = ""
    start: int = 0
    end: int = 0

    def __str__(self) -> str:
        pattern = f" /{self.pattern}/" if self.pattern else ""
        place = f" {'in ' * bool(pattern)}{self.path}" if self.path else ""
        return f"{self.tool}{pattern}{place}"

    def matches(self, text: str) -> bool:
        """Whether it has a valid pattern that finds something in the text."""
        try:
            return bool(_compiled(self.pattern).search(text.encode(errors="replace")))
        except BadLookupError:
            return False


@dataclass(frozen=True)
class LookupResult:
    summary: str
    """What was found, such as "3 lines in 2 files", or the error."""
    excerpts: tuple[Excerpt, ...] = ()
    failed: bool = False
    whole: bool = True
    """False if a part of what was asked about could not be searched."""


class BadLookupError(Exception):
    """A look-up cannot be run. The message tells the model how to ask instead."""


def look_up(checkout: Checkout, lookup: Lookup) -> LookupResult:
    """Run a look-up. One that cannot be run gives an error, and never "nothing found"."""
    tools = {Tool.LIST: _list, Tool.READ: _read, Tool.HISTORY: _history}
    try:
        result = tools.get(lookup.tool, _grep)(checkout, lookup)
        if not result.excerpts and any(mark in lookup.pattern for mark in (r"\|", r"\<", r"\n")):
            raise BadLookupError(r"a pattern is RE2, for one line: write a|b and \b")
    except BadLookupError as error:
        return LookupResult(f"error: {error}", failed=True)
    return result


def _compiled(pattern: str) -> Any:
    """Compile a model's pattern with RE2, which takes linear time whatever the pattern."""
    if not 0 < len(pattern) <= LONGEST_PATTERN:
        raise BadLookupError(f"give a pattern of 1 to {LONGEST_PATTERN} characters")
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(f"(?im){pattern}".encode(errors="replace"), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").partition(":")[0]
        raise BadLookupError(f"not a valid RE2 pattern ({cause})") from None


def _tracked(checkout: Checkout, place: str) -> list[str]:
    path = checkout.relative(place)
    if not (found := under(checkout.files, path)) and checkout.is_untracked(path):
        raise BadLookupError("that path is not tracked here, so nothing is known of it")
    return found


def _readable(checkout: Checkout, place: str) -> tuple[list[str], bool]:
    """Return the files to search, and whether those are all that there are."""
    if not (tracked := _tracked(checkout, place)):
        raise BadLookupError("no tracked file has that path")
    if not (found := [path for path in tracked if path in checkout.contents]):
        raise BadLookupError("that is a note, an instruction file, a submodule or too large")
    whole = set(checkout.unread).isdisjoint(tracked) if place.strip("./") else checkout.is_whole
    return found, whole


def _list(checkout: Checkout, lookup: Lookup) -> LookupResult:
    paths, place = _tracked(checkout, lookup.path), checkout.relative(lookup.path)
    if lookup.pattern:
        pattern = _compiled(lookup.pattern)
        paths = [path for path in paths if pattern.search(checkout.masked(path).encode())]
    elif paths and "*" not in place:
        paths = list(dict.fromkeys(_child(path, place) for path in paths))
    summary = counted(len(paths), "entry", "entries") if paths else "nothing found"
    excerpts = tuple(Excerpt(path, path.rstrip("/")) for path in sorted(paths)[:MOST_LINES])
    return LookupResult(summary, excerpts, whole=bool(paths) or checkout.is_whole)


def _child(path: str, folder: str) -> str:
    """Return the file or folder directly in `folder` that is or holds `path`."""
    start = f"/{path}/".index(f"/{folder}/") + len(folder) + 1 if folder else 0
    return path[: path.find("/", start) + 1 or len(path)]


def _grep(checkout: Checkout, lookup: Lookup) -> LookupResult:
    pattern, (paths, whole) = _compiled(lookup.pattern), _readable(checkout, lookup.path)
    found = [
        (rank >= FIRST_OF_A_FILE, path, number, column)
        for path in paths
        if pattern.search(checkout.contents[path].replace(b"\r\n", b"\n"))
        for rank, (number, column) in enumerate(_matches(pattern, checkout.current_lines(path)))
    ]
    counts = Counter(path for _, path, _, _ in found)
    if not found:
        return LookupResult("nothing found", whole=whole)
    summary = f"{counted(len(found), 'line')} in {counted(len(counts), 'file')}"
    if lookup.tool is Tool.COUNT:
        files = [Excerpt(f"{path}: {count}", path) for path, count in counts.items()]
        return LookupResult(summary, tuple(files[:MOST_MATCHES]), whole=whole)
    found.sort(key=lambda match: match[0])
    lines = tuple(checkout.excerpt(*match[1:]) for match in found[:MOST_MATCHES])
    return LookupResult(summary, lines, whole=whole)


def _matches(pattern: Any, lines: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the number and column of each matching line, of which secrets are masked."""
    data = "\n".join(line.removesuffix("\r") for line in lines).encode()
    number, start = 1, 0
    while start <= len(data) and (match := pattern.search(data, start)):
        number += data.count(b"\n", start, match.start())
        opening = data.rfind(b"\n", 0, match.start()) + 1
        yield number, len(data[opening : match.start()].decode(errors="ignore"))
        number, start = number + 1, data.find(b"\n", match.start()) + 1 or len(data) + 1


def _read(checkout: Checkout, lookup: Lookup) -> LookupResult:
    path, *others = _readable(checkout, lookup.path)[0]
    if others:
        raise BadLookupError(f"name one file, such as {path} or {others[0]}")
    length, start = len(checkout.current_lines(path)), max(lookup.start, 1)
    end = min(lookup.end if lookup.end >= start else length, start + MOST_LINES - 1, length)
    lines = (checkout.excerpt(path, number) for number in range(start, end + 1))
    if not (excerpts := tuple(line for line in lines if line.text)):
        raise BadLookupError(f"there is no text there; {path} has {counted(length, 'line')}")
    return LookupResult(f"lines {start} to {end} of {length}", excerpts)


def _history(checkout: Checkout, lookup: Lookup) -> LookupResult:
    """List the commits that touch the path and, if there is a pattern, that match it."""
    tracked = under(checkout.changes_to, checkout.relative(lookup.path))
    if not (paths := set(filter(checkout.is_evidence, tracked))):
        raise BadLookupError("no commit has such a path, notes and instruction files aside")
    changes = (change for change in checkout.changes if change.path in paths)
    commits = (list(together) for _, together in groupby(changes, lambda change: change.commit))
    if lookup.pattern:
        told = _matching_commits(checkout, commits, _compiled(lookup.pattern))
    else:
        told = ([_summary(checkout, together)] for together in commits)
    found = list(islice(told, MOST_COMMITS))
    more = "the latest " * (len(found) == MOST_COMMITS)
    summary = more + counted(len(found), "commit") if found else "nothing found"
    return LookupResult(summary, tuple(line for lines in found for line in lines), whole=False)


def _summary(checkout: Checkout, changes: list[FileChange]) -> Excerpt:
    first = changes[0]
    verb = "changed" if first.old and first.new else "added" if first.new else "deleted"
    more = f" and {len(changes) - 1} more" if changes[1:] else ""
    return checkout.record(first.commit, f"{verb} {posixpath.basename(first.path)}{more}")


def _matching_commits(
    checkout: Checkout, commits: Iterator[list[FileChange]], pattern: Any
) -> Iterator[list[Excerpt]]:
    """Yield the subject and the changed lines of each commit in which either matches."""
    left = MOST_PAST_BYTES
    for changes in commits:
        lines: list[Excerpt] = []
        for change in changes if left > 0 else ():
            versions = change.read() or ()
            left -= sum(map(len, versions))
            if len(lines) < LINES_OF_A_COMMIT and any(map(pattern.search, versions)):
                lines += _changed_matches(checkout, change, pattern)
        subject = checkout.record(changes[0].commit)
        if lines or pattern.search(subject.text.encode()):
            yield [subject, *lines[:LINES_OF_A_COMMIT]]


def _changed_matches(checkout: Checkout, change: FileChange, pattern: Any) -> Iterator[Excerpt]:
    removed, added = checkout.changed_lines(change)
    for verb, lines in (("removed from", removed), ("added to", added)):
        for line in [line for line in lines if pattern.search(line.encode())][:LINES_OF_A_SIDE]:
            text = f"{change.commit.id[:7]} {verb} {change.path}: {line[:LONGEST_LINE]}"
            yield Excerpt(text, change.path, 0, change.commit)
