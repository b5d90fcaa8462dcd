"""Resolve references to exists, changed, renamed or missing. Both engines start from this."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

import pygit2

from consolidation.checkout.constants import Constants
from consolidation.checkout.files import Checkout, Excerpt, under
from consolidation.checkout.names import (
    Resolution,
    State,
    resolve_names,
    resolve_task,
    resolve_version,
    whole_word,
)
from consolidation.checkout.references import Reference, ReferenceKind
from consolidation.checkout.repository import UNREADABLE, Commit, FileChange
from consolidation.checkout.unmerged import UnmergedEdit, unmerged_edits

SHORTEST_NAME, LONGEST_EXTENSION = 3, 4
"""The last part of a dotted name is looked for alone unless it is too short, or an extension."""
MOST_SHOWN = 3
"""The most paths that a resolution lists."""
MOST_MOVES = 20
"""The most renames of one file that are followed."""
RENAMED_SHARE = 2 / 3
"""A folder was renamed if more than this share of its files went to one place."""
STUB_RATIO = 3
"""A file is a stub if over this many times its lines have moved out of it."""


class _PathIndex:
    """Files and folders by their last segment, since notes often give only the end of a path."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files = list(files)
        self.named: dict[str, dict[str, None]] = defaultdict(dict)
        for path in self.files:
            while path.strip("./") and path not in self.named[name := posixpath.basename(path)]:
                self.named[name][path] = None
                path = posixpath.dirname(path)

    def __contains__(self, path: str) -> bool:
        return path in self.named.get(posixpath.basename(path), ())

    def ending_with(self, path: str) -> list[str]:
        if "*" in path:
            return under(self.files, path)
        found = self.named.get(posixpath.basename(path), ())
        return [other for other in found if f"/{other}".endswith(f"/{path}")]


class PathResolver:
    """Resolves paths against the files that a checkout has, and those that it once had."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.present = _PathIndex(checkout.files)

    def resolve(self, spelled: str) -> Resolution | None:
        """Resolve a path or the end of one. None if no commit ever had such a path."""
        path = self.checkout.relative(spelled)
        if path in self.present:
            return self._existing([path])
        gone = [path] if "/" in path and path in self._past else []
        if not gone and (found := self.present.ending_with(path)):
            return self._existing(found)
        if not (gone := gone or ([] if "*" in path else self._past.ending_with(path))):
            return None
        resolution = self._gone(gone[0])
        if self.checkout.is_untracked(gone[0]):  # It may only have been taken out of git.
            return Resolution(State.UNKNOWN, record=resolution.record)
        return resolution

    def near(self, spelled: str) -> tuple[Excerpt, ...]:
        """Return tracked paths with the same name in another folder, or with another extension."""
        path = self.checkout.relative(spelled)
        stem = posixpath.splitext(posixpath.basename(path))[0].lower()
        alike = [
            other
            for name, paths in self.present.named.items()
            if posixpath.splitext(name)[0].lower() == stem
            for other in paths
        ]
        parent = posixpath.dirname(path)
        found = [other for other in alike if "." in path or f"/{parent}/" in f"/{other}"]
        found = found or (self.present.ending_with(parent) if parent else [])
        return tuple(Excerpt(other, other) for other in found[:MOST_SHOWN])

    def moved_behind_stub(self, path: str) -> Excerpt | None:
        """Return the commit that left a stub here, if it moved the code to a file of the name."""
        checkout = self.checkout
        namesakes = [p for p in self.present.named[posixpath.basename(path)] if p != path]
        if len(namesakes) != 1 or not (changes := checkout.history(path)):
            return None
        lost = set(checkout.changed_lines(changes[0])[0])
        moved = lost.intersection(map(str.strip, checkout.current_lines(namesakes[0])))
        if len(moved) > max(len(lost) / 2, STUB_RATIO * len(checkout.current_lines(path))):
            return checkout.record(changes[0].commit, file=namesakes[0])
        return None

    @cached_property
    def _past(self) -> _PathIndex:
        """The files that were deleted, the latest first."""
        return _PathIndex(path for path in self.checkout.changes_to if path not in self.present)

    def _existing(self, paths: list[str]) -> Resolution:
        lines = tuple(Excerpt(path, path) for path in paths[:MOST_SHOWN])
        changes = [] if paths[1:] else self.checkout.history(paths[0])
        if not changes or not changes[0].old or not self.checkout.is_evidence(paths[0]):
            return Resolution(State.EXISTS, paths[0], lines)
        record = self.checkout.record(changes[0].commit, file=paths[0])
        return Resolution(State.CHANGED, paths[0], lines, record)

    def _gone(self, path: str) -> Resolution:
        changes = self.checkout.changes_to
        files = [file for file in self._past.files if f"{file}/".startswith(f"{path}/")]
        last = changes[files[0]][0]
        if last.new:  # A merge dropped it.
            return Resolution(State.MISSING)
        together = [file for file in files if changes[file][0].commit == last.commit]
        targets = Counter(self._target(path, changes[file][0]) for file in together)
        target, count = targets.most_common(1)[0]
        if target and count / len(together) > RENAMED_SHARE:
            record = self.checkout.record(last.commit, f"renamed {path}, now {target}", path)
            return Resolution(State.RENAMED, target, (), record)
        record = self.checkout.record(last.commit, f"deleted {path}", path)
        return Resolution(State.MISSING, path, (), record)

    def _target(self, path: str, deletion: FileChange) -> str:
        """Return where a file or folder is now, going by one of its files. Empty if nowhere."""
        rest, change = deletion.path[len(path) :], deletion
        for _ in range(MOST_MOVES):
            moved = change.repository.renames(change.commit).get(change.path, "")
            if moved in self.checkout.files:
                return moved.removesuffix(rest) if moved.endswith(rest) else ""
            if moved not in self.checkout.changes_to:
                break
            change = self.checkout.changes_to[moved][0]
        return ""


class Resolver:
    """Resolves references in one checkout, each once.

    With `brief`, only what is gone is traced, and no other branch is looked at.
    """

    def __init__(self, checkout: Checkout, *, brief: bool = False) -> None:
        self.checkout, self._brief = checkout, brief
        self._known: dict[Reference, Resolution] = {}

    def resolve(self, references: Iterable[Reference]) -> dict[Reference, Resolution]:
        """Resolve references. Many cost about as much as one, so ask for them together."""
        asked = list(dict.fromkeys(references))
        new = {r: self._directly(r) for r in asked if r not in self._known}
        # What looks like a path may be a branch, a package or a dotted key, which code spells out.
        spellings = {r: _spellings(r) for r, found in new.items() if not found}
        spelled_names = {name for own in spellings.values() for name in own}
        names = resolve_names(self.checkout, spelled_names, self._brief)
        for reference, found in new.items():
            spelled = [names[name] for name in spellings.get(reference, ()) if name in names]
            spelled.sort(key=lambda one: one.state in (State.MISSING, State.RENAMED))
            found = found or next(iter(spelled), None) or self._never_seen(reference)
            is_unmerged = self._is_unmerged(reference, found)
            self._known[reference] = Resolution(State.UNKNOWN) if is_unmerged else found
        return {reference: self._known[reference] for reference in asked}

    @cached_property
    def paths(self) -> PathResolver:
        return PathResolver(self.checkout)

    @cached_property
    def constants(self) -> Constants:
        return Constants(self.checkout)

    @cached_property
    def unmerged(self) -> list[UnmergedEdit]:
        return [] if self._brief else unmerged_edits(self.checkout)

    def _directly(self, reference: Reference) -> Resolution | None:
        """Resolve a reference by its kind. None if it has to be searched for as a name."""
        match reference.kind:
            case ReferenceKind.PATH:
                return self.paths.resolve(reference.text)
            case ReferenceKind.COMMAND:
                return resolve_task(self.checkout, reference.detail, reference.text)
            case ReferenceKind.VERSION:
                return resolve_version(self.checkout, reference.text, reference.detail)
            case ReferenceKind.COMMIT:
                return self._commit(reference.text)
        return None

    def _never_seen(self, reference: Reference) -> Resolution:
        """Resolve a reference that no commit ever had."""
        near = self.paths.near(reference.text)
        if reference.kind is not ReferenceKind.PATH:  # A module or agent is named after its file.
            return Resolution(State.EXISTS if near else State.MISSING, lines=near)
        if self.checkout.is_untracked(self.checkout.relative(reference.text)):
            return Resolution(State.UNKNOWN)
        return Resolution(State.MISSING, lines=near)

    def _commit(self, prefix: str) -> Resolution:
        """Resolve a commit. One outside HEAD's history may be unmerged or another project's."""
        for repository in self.checkout.repositories:
            with suppress(*UNREADABLE):
                commit = repository.git[prefix].peel(pygit2.Commit)
                if repository.git.merge_base(repository.head.id, commit.id) == commit.id:
                    return Resolution(State.EXISTS, record=self.checkout.record(Commit.of(commit)))
        return Resolution(State.UNKNOWN)

    def _is_unmerged(self, reference: Reference, found: Resolution) -> bool:
        """Whether what is gone from HEAD stands in later work that is not merged (rule 3)."""
        if found.state not in (State.MISSING, State.RENAMED):
            return False
        pattern = whole_word(reference.text.removeprefix("./"))
        return any(
            pattern.search(edit.added)
            or (pattern.search(edit.path) and edit.path not in self.checkout.files)
            for edit in self.unmerged
            if not found.commit or edit.time > found.commit.time
        )


def _spellings(reference: Reference) -> list[str]:
    """Return how code may spell it: whole, or without its package, receiver or dashes."""
    text = reference.text
    if "/" in text or "*" in text:
        bare = text.removeprefix("./").rstrip("/")
        return [bare if "/" in bare else text]
    last = re.split(r"\.|::", text.lstrip("-"))[-1]
    is_extension = reference.kind is ReferenceKind.PATH and len(last) <= LONGEST_EXTENSION
    return [text] if is_extension or len(last) < SHORTEST_NAME else [text, last]
