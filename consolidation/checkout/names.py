"""Resolve names, tasks and versions: the line that has each now, or the commit that removed it."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from enum import StrEnum
from functools import cache
from itertools import groupby

import re2

from consolidation.checkout.files import LONGEST_LINE, MOST_PAST_BYTES, Checkout, Excerpt
from consolidation.checkout.references import TASK_FILES
from consolidation.checkout.repository import Commit, FileChange, FileVersion
from consolidation.checkout.roles import Role, is_comment, role
from consolidation.text.sentences import one_line

MOST_FILES = 40
"""The most files that are read for one name."""
LONGEST_DEFINITION = 500
"""The characters of a line in which a definition is looked for."""
_DECLARES = (
    r"\b(?:def|func|fn|fun|function|class|struct|enum|trait|interface|type|const|static|module"
    r"|TABLE(?: IF NOT EXISTS)?)\s+(?:\([^)]*\)\s*)?"
)
MANIFESTS = (
    r"package\.json|Cargo\.toml|go\.mod|pyproject\.toml|requirements.*\.txt|setup\.(?:py|cfg)"
    r"|Gemfile|.*\.gemspec|composer\.json|pom\.xml|build\.gradle(?:\.kts)?|.*\.versions\.toml"
    r"|mix\.exs|pubspec\.yaml|.*\.csproj|Package\.swift|\.tool-versions|\.?mise\.toml|Dockerfile"
)
LONGEST_SEARCHED = 2000
"""The characters of a manifest's line that are searched."""


class State(StrEnum):
    EXISTS = "exists"
    CHANGED = "changed"
    """It exists, and its file or its definition has changed."""
    RENAMED = "renamed"
    MISSING = "missing"
    """A commit removed it, or it was never there and may be an example or another project's."""
    UNKNOWN = "unknown"
    """It is ignored, outside the project, or part of work that is not merged yet."""


@dataclass(frozen=True)
class Resolution:
    """The state of a reference, with the lines and the commit that show it."""

    state: State
    now: str = ""
    """The tracked path that is meant, or the new path or name."""
    lines: tuple[Excerpt, ...] = ()
    """Where it stands now, or what stands closest to it."""
    record: Excerpt | None = None
    """The commit that removed, renamed or last changed it."""
    was: str = ""
    """The line that held it before that commit."""

    @property
    def commit(self) -> Commit | None:
        return self.record.commit if self.record else None

    def since(self, time: datetime | None) -> "Resolution":
        """Leave out a change that is older than a claim of this date."""
        if self.state is State.CHANGED and time and self.commit and self.commit.time <= time:
            return Resolution(State.EXISTS, self.now, self.lines)
        return self


def _removed_by(checkout: Checkout, change: FileChange, line: str) -> Resolution:
    """Return the resolution of something that stood on a line which this change removed."""
    did = f"removed from {change.path}: {line[:LONGEST_LINE]}"
    record = checkout.record(change.commit, did, change.path)
    return Resolution(State.MISSING, record=record, was=line)


class _NameSet:
    """Tells in one pass which of many names a text holds."""

    def __init__(self, names: Iterable[str]) -> None:
        options = re2.Options()
        options.max_mem = 256 << 20
        self._names, self._set = list(names), re2.Set.SearchSet(options)
        for name in self._names:
            self._set.Add(re2.escape(name.encode(errors="replace")))
        self._set.Compile()

    def within(self, data: bytes | None) -> set[str]:
        """Return the names that the text holds, also inside a longer word."""
        return {self._names[number] for number in self._set.Match(data or b"") or ()}


def resolve_names(checkout: Checkout, names: Collection[str], brief: bool) -> dict[str, Resolution]:
    """Resolve each name that a file holds now, or that the code once held.

    A name that a commit took out of the code is missing, even if a comment or a document has it.
    With `brief`, a name that the code still holds gets no line and no commit, which is quicker.
    """
    if not names:
        return {}
    holders, wanted = defaultdict(list), _NameSet(names)
    for path, data in checkout.contents.items():
        for name in wanted.within(data) if role(path) < Role.COPY else ():
            holders[name].append(path)
    found, mentioned = {}, {}
    for name in names:
        code = (path for path in holders[name] if role(path) <= Role.TEST)
        if brief and any(any(_uses(checkout.contents[path], name)) for path in code):
            found[name] = Resolution(State.EXISTS)
            continue
        line = _best_line(checkout, name, holders[name])
        if line and role(line.file) <= Role.TEST and not is_comment(line.text):
            found[name] = _resolve_line(checkout, whole_word(name), line)
        elif line:
            mentioned[name] = Resolution(State.EXISTS, lines=(line,))
    return mentioned | found | _removals(checkout, set(names) - found.keys())


def _resolve_line(checkout: Checkout, pattern: re.Pattern[str], line: Excerpt) -> Resolution:
    """Resolve what stands on a line: it has changed if the line replaced another that matches."""
    text = checkout.current_lines(line.file)[line.line - 1].strip()
    for change in checkout.history(line.file):
        before, after = ((v and v.read()) or b"" for v in (change.old, change.new))
        if text.encode() in after and text.encode() not in before:
            removed, _ = checkout.changed_lines(change)
            if earlier := get_close_matches(text, [*filter(pattern.search, removed)], 1):
                did = f"it was: {earlier[0][:LONGEST_LINE]}"
                record = checkout.record(change.commit, did, line.file)
                return Resolution(State.CHANGED, lines=(line,), record=record)
            break
    return Resolution(State.EXISTS, lines=(line,))


def whole_word(name: str) -> re.Pattern[str]:
    """Return a pattern for the name, which does not match inside a longer name or flag."""
    left = r"(?<![\w-])" if name[0] == "-" else r"(?<!\w)" if name[0].isalnum() else ""
    right = r"(?![\w-])" if "-" in name else r"(?!\w)" if name[-1].isalnum() else ""
    return re.compile(left + re.escape(name) + right)


def defines(name: str, line: str) -> bool:
    """Whether the line declares the name, gives it a value, or opens a string with it."""
    is_text = any(f"{quote}{name}" in line for quote in "\"'") and "import" not in line
    return is_text or any(form.search(line[:LONGEST_DEFINITION]) for form in _definitions(name))


def _definitions(name: str) -> list[re.Pattern[str]]:
    """Return the patterns for a declaration of the name, and for an assignment."""
    word = re.escape(name)
    return [
        re.compile(rf"{_DECLARES}{word}(?!\w)"),
        re.compile(rf"""^[\w\s]*["']?{word}["']?\??\s*[:=](?!=)|=\s*["']{word}["']"""),
    ]


def _best_line(checkout: Checkout, name: str, paths: Sequence[str]) -> Excerpt | None:
    """Return a line that holds the name, preferring code to prose and a definition to a use."""
    pattern, definitions = whole_word(name), _definitions(name)
    ranked = []
    for path in paths[:MOST_FILES]:
        for number, line in _holding(checkout.contents[path], name):
            if match := pattern.search(line):
                is_prose = is_comment(line) or role(path) > Role.TEST
                uses = [not form.search(line[:LONGEST_DEFINITION]) for form in definitions]
                ranked.append((is_prose, role(path), uses, path, number, match.start()))
    return checkout.excerpt(*min(ranked)[3:]) if ranked else None


def _holding(data: bytes, name: str) -> Iterator[tuple[int, str]]:
    """Yield the number and unmasked text of each line with the name, also in a longer word."""
    wanted, number, start = name.encode(errors="replace"), 1, 0
    while (place := data.find(wanted, start)) >= 0:
        number += data.count(b"\n", start, place)
        start = data.find(b"\n", place) % (len(data) + 1)
        yield number, data[data.rfind(b"\n", 0, place) + 1 : start].decode(errors="replace")


def _uses(data: bytes, name: str) -> Iterator[str]:
    """Yield the stripped lines that hold the name as a whole word, and are no comments."""
    lines = (line.strip() for _, line in _holding(data, name))
    return (line for line in lines if not is_comment(line) and whole_word(name).search(line))


def _removals(checkout: Checkout, names: Collection[str]) -> dict[str, Resolution]:
    """Resolve each name by the latest commit that took it out of the code, if there is one."""
    found: dict[str, Resolution] = {}
    wanted, left = _NameSet(names), MOST_PAST_BYTES

    @cache
    def held(version: FileVersion) -> set[str]:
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
    """Resolve a name by one commit's changes. None if they take it off no line of code.

    It was renamed if one new word took its place on at least half of the lines that lost it, and
    no other word did so as often.
    """
    pattern = whole_word(name)
    lost: list[tuple[FileChange, str]] = []
    successors: Counter[str] = Counter()
    for change in changes:
        old, new = change.read() or (b"", b"")
        if set(_uses(old, name)) <= set(_uses(new, name)):  # This spares masking the whole file.
            continue
        removed, added = checkout.changed_lines(change)
        for line in (line for line in removed if pattern.search(line) and not is_comment(line)):
            lost.append((change, line))
            successors.update(set(_in_its_place(pattern, line, added)))
    if not lost:
        return None
    change, line = next((pair for pair in lost if defines(name, pair[1])), lost[0])
    most = max(successors.values(), default=0)
    if len(likeliest := [word for word, count in successors.items() if count == most]) == 1:
        (word,) = likeliest
        is_new = not any(any(map(whole_word(word).search, checkout.lines(c.old))) for c in changes)
        holders = [path for path, data in checkout.contents.items() if word.encode() in data]
        if is_new and 2 * most >= len(lost) and (now := _best_line(checkout, word, holders)):
            record = checkout.record(change.commit, f"replaced {name} by {word}", change.path)
            return Resolution(State.RENAMED, word, (now,), record, line)
    return _removed_by(checkout, change, line)


def _in_its_place(pattern: re.Pattern[str], line: str, added: Iterable[str]) -> Iterator[str]:
    """Yield what stands for the name in each added line that is otherwise the same."""
    before, *_, after = map(one_line, pattern.split(line))
    for new in map(one_line, added) if before or after else ():
        if new.startswith(before) and new.endswith(after):
            word = new[len(before) : len(new) - len(after)].strip()
            if re.fullmatch(r"[\w@./:-]{3,}", word):
                yield word


def resolve_task(checkout: Checkout, runner: str, task: str) -> Resolution:
    """Resolve a task in the files of its runner, such as `lint` in those of `npm`."""
    name = re.escape(task)
    pattern = re.compile(
        rf"""^[\s{{]*(?:\[tasks\.|task :|"scripts":\s*\{{.*?)?["'@]?{name}["']?"""
        r"""(?:\]|\s*:(?!=|\w)|\s*=|\s+[\w *+='"$]*:(?!=)|\s+do\b)"""
    )
    return _resolve_in_files(checkout, TASK_FILES[runner], task.lower(), pattern, "")


def resolve_version(checkout: Checkout, name: str, number: str) -> Resolution:
    """Resolve a dependency in the manifests, preferring a line that gives this version."""
    return _resolve_in_files(checkout, MANIFESTS, name.lower(), dependency(name), number)


def dependency(name: str) -> re.Pattern[str]:
    """Return a pattern for a dependency's line in a manifest, which captures its version."""
    named = rf"(?<![\w./-]){re.escape(name)}(?![\w./-])|/{re.escape(name)}(?:/v\d+)?(?=\s+v\d)"
    return re.compile(rf"(?:{named})\W\D{{0,30}}(\d+(?:\.\d+)*)", re.IGNORECASE)


def has_version(pattern: re.Pattern[str], line: str, number: str) -> bool:
    """Whether the line gives that version, or a more exact one: 0.20.4 is 0.20."""
    found = pattern.search(line[:LONGEST_SEARCHED])
    return bool(found and f"{found[1]}.".startswith(f"{number}."))


@cache
def is_named(path: str, names: str) -> bool:
    """Whether the file is the project's own, and its name matches the pattern `names`."""
    return bool(re.fullmatch(names, posixpath.basename(path))) and role(path) is Role.CODE


def _resolve_in_files(
    checkout: Checkout, names: str, word: str, pattern: re.Pattern[str], number: str
) -> Resolution:
    """Find the pattern in the files with these names, or the commit that removed it from one.

    Only files that hold `word`, in any case, are searched.
    """
    paths = [path for path in checkout.contents if is_named(path, names)]
    holding = (path for path in paths if word.encode() in checkout.contents[path].lower())
    lines = [
        checkout.excerpt(path, place, match.start())
        for path in sorted(holding, key=len)
        for place, line in enumerate(checkout.current_lines(path), 1)
        if (match := pattern.search(line[:LONGEST_SEARCHED])) and not is_comment(line)
    ]
    if lines:
        agreeing = [line for line in lines if number and has_version(pattern, line.text, number)]
        return _resolve_line(checkout, pattern, (agreeing or lines)[0])
    for change in checkout.changes:
        versions = change.read() if is_named(change.path, names) else None
        if versions and word.encode() in versions[0].lower():
            for line in filter(pattern.search, checkout.changed_lines(change)[0]):
                return _removed_by(checkout, change, line)
    return Resolution(State.MISSING if paths else State.UNKNOWN)
