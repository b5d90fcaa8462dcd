"""Resolve names: the line that defines each now, or the commit that took it out of the code."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import cache
from itertools import groupby

import re2

from consolidation.checkout.files import LONGEST_LINE, Checkout, Excerpt
from consolidation.checkout.repository import FileChange, Version
from consolidation.checkout.resolution import Resolution, State
from consolidation.checkout.roles import Role, is_comment, role

MOST_FILES = 40
"""Files that are read for one name."""
MOST_BYTES = 400_000_000
"""Of earlier versions of files, newest first, that are searched for what is missing."""
MOST_VERSIONS = 100
"""Of one file, that are compared to see how a line came about."""
_DECLARES = (
    r"\b(?:def|func|fn|fun|function|class|struct|enum|trait|interface|type|const|static|module"
    r"|TABLE(?: IF NOT EXISTS)?)\s+(?:\([^)]*\)\s*)?"
)


class NameSet:
    """Tells in one pass which of many names a text holds."""

    def __init__(self, names: Iterable[str]) -> None:
        options = re2.Options()
        options.max_mem = 256 << 20
        self._names, self._set = list(names), re2.Set.SearchSet(options)
        for name in self._names:
            self._set.Add(re2.escape(name.encode(errors="replace")))
        self._set.Compile()

    def within(self, data: bytes | None) -> set[str]:
        """Also those that stand only inside a longer word."""
        return {self._names[number] for number in self._set.Match(data or b"") or ()}


def resolve_names(checkout: Checkout, names: Collection[str], brief: bool) -> dict[str, Resolution]:
    """Leaves out the names that the code never held. Comments and documents keep no name alive.

    With `brief`, a name that the code still holds gets no line and no commit.
    """
    if not names:
        return {}
    holders, wanted = defaultdict(list), NameSet(names)
    for path, data in checkout.contents.items():
        for name in wanted.within(data) if role(path) < Role.COPY else ():
            holders[name].append(path)
    found, mentions = {}, {}
    for name in names:
        code = (path for path in holders[name] if role(path) <= Role.TEST)
        if brief and any(_uses(checkout.contents[path], name) for path in code):
            found[name] = Resolution(State.EXISTS)
            continue
        lines = _lines(checkout, name, holders[name])
        if lines and role(lines[0].file) <= Role.TEST and not is_comment(lines[0].text):
            found[name] = defined(checkout, whole_word(name), lines[0])
        else:
            mentions[name] = tuple(lines[:1])
    found |= _removals(checkout, mentions.keys())
    for name, lines_left in mentions.items():
        if lines_left and name not in found:
            found[name] = Resolution(State.EXISTS, lines=lines_left)
    return found


def defined(checkout: Checkout, pattern: re.Pattern[str], line: Excerpt) -> Resolution:
    """A name that stands on this line, with the commit that last replaced such a line."""
    text = checkout.current_lines(line.file)[line.line - 1].strip()
    for change in checkout.changes_to.get(line.file, [])[:MOST_VERSIONS]:
        before, after = ((v and v.read()) or b"" for v in (change.old, change.new))
        if text.encode() in after and text.encode() not in before:
            removed, _ = changed_lines(checkout, change)
            if earlier := get_close_matches(text, [*filter(pattern.search, removed)], 1):
                did = f"it was: {earlier[0][:LONGEST_LINE]}"
                record = checkout.record(change.commit, did, line.file)
                return Resolution(State.CHANGED, lines=(line,), record=record)
            break
    return Resolution(State.EXISTS, lines=(line,))


def whole_word(name: str) -> re.Pattern[str]:
    left = r"(?<![\w-])" if name[0] == "-" else r"(?<!\w)" if name[0].isalnum() else ""
    right = r"(?![\w-])" if "-" in name else r"(?!\w)" if name[-1].isalnum() else ""
    return re.compile(left + re.escape(name) + right)


def defines(name: str, line: str) -> bool:
    """Whether the line declares the name, gives it a value, or opens a string with it."""
    is_text = any(f"{quote}{name}" in line for quote in "\"'") and "import" not in line
    return is_text or any(definition.search(line[:500]) for definition in _definitions(name))


def _definitions(name: str) -> list[re.Pattern[str]]:
    word = re.escape(name)
    return [
        re.compile(rf"{_DECLARES}{word}(?!\w)"),
        re.compile(rf"""^[\w\s]*["']?{word}["']?\??\s*[:=](?!=)|=\s*["']{word}["']"""),
    ]


def changed_lines(checkout: Checkout, change: FileChange) -> tuple[list[str], list[str]]:
    """The stripped lines that a commit took out of a file, and those that it put in."""
    old, new = (dict.fromkeys(map(str.strip, checkout.lines(v))) for v in (change.old, change.new))
    return [line for line in old if line not in new], [line for line in new if line not in old]


def _lines(checkout: Checkout, name: str, paths: Sequence[str]) -> list[Excerpt]:
    """The lines that hold the name: code before prose, and a definition before a use."""
    pattern, definitions = whole_word(name), _definitions(name)
    ranked = []
    for path in paths[:MOST_FILES]:
        for number, line in _holding(checkout.contents[path], name):
            if match := pattern.search(line):
                is_prose = is_comment(line) or role(path) > Role.TEST
                uses = [not definition.search(line[:500]) for definition in definitions]
                ranked.append((is_prose, role(path), uses, path, number, match.start()))
    return [checkout.excerpt(*entry[3:]) for entry in sorted(ranked)[:1]]


def _holding(data: bytes, name: str) -> Iterator[tuple[int, str]]:
    """The number and the unmasked text of each line that holds the name, also in a longer word."""
    wanted, number, start = name.encode(errors="replace"), 1, 0
    while (place := data.find(wanted, start)) >= 0:
        number += data.count(b"\n", start, place)
        start = data.find(b"\n", place) % (len(data) + 1)
        yield number, data[data.rfind(b"\n", 0, place) + 1 : start].decode(errors="replace")


def _uses(data: bytes, name: str) -> bool:
    return any(_is_use(line, name) for _, line in _holding(data, name))


def _is_use(line: str, name: str) -> bool:
    return not is_comment(line) and bool(whole_word(name).search(line))


def _removals(checkout: Checkout, names: Collection[str]) -> dict[str, Resolution]:
    """The latest commit that took each name out of the code."""
    found: dict[str, Resolution] = {}
    wanted, left = NameSet(names), MOST_BYTES

    @cache
    def held(version: Version) -> set[str]:
        nonlocal left
        data = version.read() or b""
        left -= len(data)
        return wanted.within(data)

    edits = (c for c in checkout.changes if c.old and role(c.path) is Role.CODE)
    for _, together in groupby(edits, lambda change: change.commit):
        if len(found) == len(names) or left < 0:
            break
        holding = defaultdict(list)
        for change in together:
            if change.old and checkout.is_evidence(change.path):
                for name in held(change.old) - found.keys():
                    holding[name].append(change)
        for name, changes in holding.items():
            if resolution := _removal(checkout, name, changes):
                found[name] = resolution
    return found


def _removal(checkout: Checkout, name: str, changes: list[FileChange]) -> Resolution | None:
    """None if these changes of one commit take the name off no line of code."""
    pattern = whole_word(name)
    lost: list[tuple[FileChange, str]] = []
    successors: Counter[str] = Counter()
    for change in changes:
        if not _has_lost(change, name):
            continue
        removed, added = changed_lines(checkout, change)
        for line in (line for line in removed if pattern.search(line) and not is_comment(line)):
            lost.append((change, line))
            successors.update(set(_in_its_place(pattern, line, added)))
    if not lost:
        return None
    change, line = next((pair for pair in lost if defines(name, pair[1])), lost[0])
    for new, count in successors.most_common(1):
        is_new = not any(any(map(whole_word(new).search, checkout.lines(c.old))) for c in changes)
        holders = [path for path, data in checkout.contents.items() if new.encode() in data]
        if is_new and 2 * count >= len(lost) and (lines := _lines(checkout, new, holders)):
            record = checkout.record(change.commit, f"replaced {name} by {new}", change.path)
            return Resolution(State.RENAMED, new, tuple(lines), record, line)
    did = f"removed from {change.path}: {line[:LONGEST_LINE]}"
    record = checkout.record(change.commit, did, change.path)
    return Resolution(State.MISSING, record=record, was=line)


def _has_lost(change: FileChange, name: str) -> bool:
    """A quick test of the raw bytes. A version that the clone lacks has lost nothing."""
    old, new = (version.read() if version else b"" for version in (change.old, change.new))
    if old is None or new is None:
        return False
    before, after = ({line.strip() for _, line in _holding(data, name)} for data in (old, new))
    return any(_is_use(line, name) for line in before - after)


def _in_its_place(pattern: re.Pattern[str], line: str, added: Iterable[str]) -> Iterator[str]:
    """What stands for the name in each added line that is otherwise the same."""
    before, *_, after = (" ".join(part.split()) for part in pattern.split(line))
    for new in (" ".join(line.split()) for line in added) if before or after else ():
        if new.startswith(before) and new.endswith(after):
            word = new[len(before) : len(new) - len(after)].strip()
            if re.fullmatch(r"[\w@./:-]{3,}", word):
                yield word
