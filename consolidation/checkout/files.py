"""Read the committed files of a scope's projects as one tree, with secrets masked."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from consolidation.checkout import roles
from consolidation.checkout.repository import (
    Commit,
    FileChange,
    FileVersion,
    NoRepositoryError,
    Repository,
)
from consolidation.scope import Scope
from consolidation.tally import Tally
from consolidation.text.decoding import to_text
from consolidation.text.hashing import digest
from consolidation.transcripts.erasure import FORGOTTEN, TextFilter
from consolidation.transcripts.redaction import redact
from consolidation.transcripts.sources.memory_paths import is_memory

MOST_BYTES = 500_000_000
"""The most text that is searched. Documents and copies are the first to be left out."""
MOST_PAST_BYTES = 400_000_000
"""The most text of earlier versions of files that one search of the history reads."""
MOST_VERSIONS = 100
"""The most versions of one file that are compared to see how a line came about."""
LONGEST_LINE, LONGEST_SUBJECT = 200, 100
"""The characters that are shown of a line, and of a commit's subject."""


@dataclass(frozen=True)
class Excerpt:
    """A line of a file as it is now, or with `line` 0, a fact from git's own record."""

    text: str
    file: str = ""
    line: int = 0
    commit: Commit | None = None
    """The commit that the fact is about."""


@dataclass(frozen=True, eq=False)
class Checkout:
    """The files and history of a scope's projects. It is false if none can be read."""

    scope: Scope
    repositories: Sequence[Repository]
    forgotten: TextFilter
    _evidence: dict[str, bool] = field(default_factory=dict, init=False)
    _lines: dict[FileVersion, list[str]] = field(default_factory=dict, init=False)

    def __bool__(self) -> bool:
        return bool(self.repositories)

    @cached_property
    def state(self) -> str:
        """A hash that changes when any branch moves."""
        tips = [(r.head.id, *(tip.id for tip in r.branches.values())) for r in self.repositories]
        return digest(*tips) if self else ""

    @cached_property
    def head(self) -> Commit:
        return Commit.of(max((r.head for r in self.repositories), key=lambda c: c.commit_time))

    @cached_property
    def on_default_branch(self) -> "Checkout":
        """The checkout at each project's default branch, or itself if all are there."""
        default = [repository.on_default_branch for repository in self.repositories]
        return self if default == self.repositories else replace(self, repositories=default)

    @cached_property
    def files(self) -> dict[str, FileVersion]:
        """Every tracked path, code first. A submodule that is a project itself is its files."""
        found = {path: file for r in self.repositories for path, file in r.files.items()}
        for repository in self.repositories:
            found.pop(repository.prefix.rstrip("/"), None)
        return {path: found[path] for path in sorted(found, key=lambda p: (roles.role(p), p))}

    @cached_property
    def contents(self) -> dict[str, bytes]:
        """The raw bytes of the files that are evidence. Show only what `lines` gives."""
        found, left = {}, MOST_BYTES
        for path, version in self.files.items():
            if left > 0 and self.is_evidence(path) and (data := version.read()) is not None:
                found[path], left = data, left - len(data)
        return found

    @cached_property
    def unread(self) -> list[str]:
        """The paths that cannot be searched: submodules, and files too large or not fetched."""
        skipped = (path for path in self.files if path not in self.contents)
        return [p for p in skipped if self.is_evidence(p) and roles.role(p) is not roles.Role.COPY]

    @property
    def is_whole(self) -> bool:
        """Whether what is not found here is in no other part of the repository either."""
        return not self.unread and not any(repository.inside for repository in self.repositories)

    @cached_property
    def changes(self) -> list[FileChange]:
        """What each commit did to each file, newest first."""
        found = [change for repository in self.repositories for change in repository.changes]
        if self.repositories[1:]:
            found.sort(key=lambda change: change.commit.time, reverse=True)
        return found

    @cached_property
    def changes_to(self) -> dict[str, list[FileChange]]:
        """The changes to each path that any commit had, newest first."""
        found = defaultdict(list)
        for change in self.changes:
            found[change.path].append(change)
        return dict(found)

    @cached_property
    def commits(self) -> list[Commit]:
        """The commits, newest first, but for those that only edit notes (rule 2)."""
        evidence = set(filter(self.is_evidence, self.changes_to))
        return list(dict.fromkeys(c.commit for c in self.changes if c.path in evidence))

    def history(self, path: str) -> list[FileChange]:
        return self.changes_to.get(path, [])[:MOST_VERSIONS]

    def last_commit(self, path: str) -> Commit:
        """Return the commit that made the file as it is now, or else HEAD."""
        made = (c.commit for c in self.changes_to.get(path, ()) if c.new == self.files.get(path))
        return next(made, None) or Commit.of(self.repository_of(path).head)

    def repository_of(self, path: str) -> Repository:
        holding = (r for r in self.repositories if path.startswith(r.prefix))
        return max(holding, key=lambda repository: len(repository.prefix))

    def file_at(self, path: str) -> Path:
        repository = self.repository_of(path)
        return repository.folder / path.removeprefix(repository.prefix)

    def tracks(self, file: Path) -> bool:
        return self.relative(file.as_posix()) in self.files

    def held_before(self, file: Path, words: str, commit: Commit) -> bool | None:
        """Whether a file had these words before the commit. None if git cannot tell."""
        if (path := self.relative(file.as_posix())) not in self.files:
            return None
        return self.repository_of(path).held_before(path, words, commit)

    def is_evidence(self, path: str) -> bool:
        """Whether the file is no note, instruction file, transcript or ignored file (rule 2)."""
        if path not in self._evidence:
            repository = self.repository_of(path)
            self._evidence[path] = not (
                roles.is_instructions(path)
                or is_memory(path)
                or self._is_ours(self.file_at(path), repository.folder)
                or (path not in self.files and repository.is_ignored(path))
            )
        return self._evidence[path]

    def lines(self, version: FileVersion | None) -> list[str]:
        """Return a file's lines, with secrets and forgotten text masked."""
        if version is None:
            return []
        if version not in self._lines:
            text = to_text(version.read() or b"", "replace")
            self._lines[version] = self.masked(text).removesuffix("\n").split("\n")
        return self._lines[version]

    def current_lines(self, path: str) -> list[str]:
        return self.lines(self.files[path]) if path in self.contents else []

    def changed_lines(self, change: FileChange) -> tuple[list[str], list[str]]:
        """Return the stripped lines that a commit took out of a file, and those that it put in."""
        old, new = (dict.fromkeys(map(str.strip, self.lines(v))) for v in (change.old, change.new))
        return [line for line in old if line not in new], [line for line in new if line not in old]

    def excerpt(self, path: str, number: int, column: int = 0) -> Excerpt:
        """Return a line by its number, from 1. A long one is cut to the part at `column`."""
        line = self.current_lines(path)[number - 1]
        start = max(min(column - LONGEST_LINE // 3, len(line) - LONGEST_LINE), 0)
        return Excerpt(line[start : start + LONGEST_LINE].strip(), path, number)

    def record(self, commit: Commit, did: str = "", file: str = "") -> Excerpt:
        """Return a sentence that names a commit, and says what it did."""
        subject = self.masked(commit.subject)[:LONGEST_SUBJECT]
        text = f"{commit.id[:7]} {commit.time:%Y-%m-%d} {subject}" + (f": {did}" if did else "")
        return Excerpt(text, file, 0, commit)

    def masked(self, text: str) -> str:
        """Mask secrets and forgotten text, and keep the number of lines."""
        text = redact(text, self.scope.options.redact)
        for start, end in reversed(self.forgotten.spans(text)):
            text = text[:start] + FORGOTTEN + "\n" * text.count("\n", start, end) + text[end:]
        return text

    def relative(self, path: str) -> str:
        """Return a path as the tree spells it, which is empty for the root."""
        plain = path.strip().replace("\\", "/")
        for repository in self.repositories:
            if f"{plain}/".startswith(root := f"{repository.folder.as_posix()}/"):
                plain = repository.prefix + plain[len(root) :]
        return "" if (plain := posixpath.normpath(plain)) == "." else plain

    def is_untracked(self, path: str) -> bool:
        """Whether something may well be at this path, although the tree cannot show it."""
        parent, name = posixpath.split(path)
        if parent and (inside := under(self.files, parent)):
            path = inside[0][: f"/{inside[0]}/".find(f"/{parent}/")] + f"{parent}/{name}"
        repository = self.repository_of(path)
        beyond = path.startswith(("/", "../", "~")) and not repository.prefix
        in_submodule = any(path.startswith(f"{submodule}/") for submodule in self.submodules)
        return beyond or in_submodule or repository.holds_unseen(path)

    @cached_property
    def submodules(self) -> list[str]:
        return [path for path, version in self.files.items() if version.is_submodule]

    def _is_ours(self, file: Path, project: Path) -> bool:
        """Whether the file is one of the scope's notes, pages or transcripts.

        Where their folder holds the whole project, only text files are taken for them.
        """
        is_text = file.suffix.lower() in (".md", ".markdown", ".txt", ".jsonl")
        places = (place for place in self._own_places if file.is_relative_to(place))
        return any(is_text or not project.is_relative_to(place) for place in places)

    @cached_property
    def _own_places(self) -> list[Path]:
        scope = self.scope
        notes = (scope.memory, *scope.options.instructions, scope.options.wiki)
        places = (*notes, scope.folder, *scope.transcripts)
        return [place.expanduser().resolve() for place in places if place]


def open_checkout(
    scope: Scope, tally: Tally | None = None, forgotten: TextFilter | None = None
) -> Checkout:
    """Open each project at its HEAD. Of several worktrees of one repository, the first is read."""
    found: list[Repository] = []
    unusable = []
    for folder in scope.projects:
        try:
            repository = Repository.open(folder)
        except NoRepositoryError as cause:
            unusable.append(f"{folder} {cause}")
            continue
        first = found[0] if found else repository
        if not any(map(repository.is_part_of, found)):
            prefix = Path(os.path.relpath(repository.folder, first.folder)).as_posix()
            found.append(replace(repository, prefix="" if prefix == "." else f"{prefix}/"))
    if unusable and tally:
        tally.notice(f"{'; '.join(unusable)}, so no note is checked against its files.")
    return Checkout(scope, found, forgotten or TextFilter(()))


def report_gaps(checkout: Checkout, tally: Tally) -> None:
    """Say what part of the projects cannot be read."""
    for repository in checkout.repositories:
        if repository.git.is_shallow:
            tally.notice(
                f"{repository.folder} is a shallow clone, so older renames and removals are "
                "unknown. `git fetch --unshallow` brings them."
            )
        elif any(repository.common.glob("objects/pack/*.promisor")):
            tally.notice(
                f"{repository.folder} is a partial clone. Nothing is fetched, so what it lacks "
                "is not checked."
            )
    if submodules := checkout.submodules:
        tally.notice(
            f"A submodule is read only if `projects` names it, and {submodules[0]} is not named."
        )


def under(paths: Iterable[str], place: str) -> list[str]:
    """Return the paths that a file, folder or glob names, from the root or else any folder."""
    paths = list(paths)
    glob = place.replace("**/", "*").replace("[", "[[]")
    for start in ("", "*/"):
        globs = (start + glob, f"{start}{glob}/*") if place else ("*",)
        if found := [p for p in paths if any(fnmatchcase(p, pattern) for pattern in globs)]:
            return found
    return []
