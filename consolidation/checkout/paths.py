"""Resolve a path: where it is now, or which commit moved or deleted it."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

from consolidation.checkout.files import Checkout, Excerpt, under
from consolidation.checkout.repository import FileChange
from consolidation.checkout.resolution import Resolution, State

MOST_SHOWN = 3
"""The most paths that a resolution lists."""
MOST_MOVES = 20
"""The most renames of one file that are followed."""
RENAMED_SHARE = 2 / 3
"""A folder was renamed if more than this share of its files went to one place."""
STUB_RATIO = 3
"""A file is a stub if over this many times its lines have moved out of it."""


class PathIndex:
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
        self.present = PathIndex(checkout.files)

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
    def _past(self) -> PathIndex:
        """The files that were deleted, the latest first."""
        return PathIndex(path for path in self.checkout.changes_to if path not in self.present)

    def _existing(self, paths: list[str]) -> Resolution:
        lines = tuple(Excerpt(path, path) for path in paths[:MOST_SHOWN])
        changes = [] if paths[1:] else self.checkout.history(paths[0])
        if not changes or not changes[0].old or not self.checkout.is_evidence(paths[0]):
            return Resolution(State.EXISTS, paths[0], lines)
        record = self.checkout.record(changes[0].commit, file=paths[0])
        return Resolution(State.CHANGED, paths[0], lines, record)

    def _gone(self, path: str) -> Resolution:
        """Resolve a file or folder that no longer exists."""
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
