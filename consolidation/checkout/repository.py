"""Read one project folder of a git repository, at one commit.

Everything is read from git's objects through libgit2, which starts no hook, filter, pager, monitor
or fetch. So nothing untracked is seen, and no link is followed.
"""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Self

import pygit2
from pygit2.enums import DeltaStatus, FileMode, SortMode

from consolidation.text.decoding import to_text

MOST_COMMITS = 10_000
LARGEST_FILE = 2_000_000
UNREADABLE = (KeyError, ValueError, OSError, pygit2.GitError)
"""What pygit2 raises for an object that a partial or damaged clone lacks."""
_DEFAULT_NAMES = ("main", "master", "trunk", "develop")


class NoRepositoryError(Exception):
    """A folder has no commit that can be read. The message says why."""


@dataclass(frozen=True)
class Commit:
    """The id, time and first line of a git commit."""

    id: str
    time: datetime
    subject: str

    @classmethod
    def of(cls, commit: pygit2.Commit) -> Self:
        subject = commit.raw_message.strip().partition(b"\n")[0].decode(errors="replace")
        return cls(str(commit.id), datetime.fromtimestamp(commit.commit_time, UTC), subject)


@dataclass(frozen=True)
class FileVersion:
    git: pygit2.Repository = field(compare=False, repr=False)
    id: pygit2.Oid
    mode: int

    @property
    def is_submodule(self) -> bool:
        return self.mode == FileMode.COMMIT

    def read(self) -> bytes | None:
        """Return the content, or None if it is too large or not in this clone.

        A link or a binary file counts as empty.
        """
        if self.mode == FileMode.LINK:
            return b""
        with suppress(*UNREADABLE):
            blob = self.git[self.id].peel(pygit2.Blob)
            return b"" if blob.is_binary else blob.data if blob.size <= LARGEST_FILE else None
        return None


@dataclass(frozen=True)
class FileChange:
    """What a commit did to a file. It was added if `old` is None, and deleted if `new` is."""

    commit: Commit
    path: str
    old: FileVersion | None
    new: FileVersion | None
    repository: "Repository" = field(compare=False, repr=False)

    def read(self) -> tuple[bytes, bytes] | None:
        """Return the content before and after, or None if either cannot be read."""
        old, new = (version.read() if version else b"" for version in (self.old, self.new))
        return None if old is None or new is None else (old, new)


@dataclass(frozen=True, eq=False)
class Repository:
    """A project's folder as the commit `head` has it."""

    git: pygit2.Repository
    head: pygit2.Commit
    folder: Path
    inside: str
    """The folder's path in the repository. Empty at its root."""
    prefix: str = ""
    """What stands before each of its paths, in a scope with several projects."""
    _renames: dict[str, dict[str, str]] = field(default_factory=dict, init=False)

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Open the repository that holds the folder, at its HEAD."""
        if not folder.is_dir():
            raise NoRepositoryError("is not a folder")
        try:
            if not pygit2.discover_repository(folder):
                raise NoRepositoryError("is not in a git repository")
            git = pygit2.Repository(folder)
            if git.head_is_unborn:
                raise NoRepositoryError("has no commit yet")
            root = Path(git.workdir or folder).resolve()
            inside = "/".join(folder.resolve().relative_to(root).parts)
            found = cls(git, git.head.peel(pygit2.Commit), folder.resolve(), inside)
            if found._tree(found.head) is None:
                raise NoRepositoryError("has no committed file")
        except UNREADABLE as error:
            raise NoRepositoryError(f"cannot be read as a git repository ({error})") from None
        return found

    def with_staged(self, scratch: Path) -> Self:
        """Return the repository as if what is staged were committed.

        The new objects are kept in `scratch`, so nothing is written to the repository.
        """
        named = os.environ.get("GIT_INDEX_FILE")  # `git commit -a` gives its hooks another index.
        index = pygit2.Index(named) if named else self.git.index
        if not len(index) or index.conflicts:
            return self
        objects = pygit2.Odb(str(scratch))
        objects.add_disk_alternate(str(self.common / "objects"))
        self.git.set_odb(objects)
        if (tree := index.write_tree(self.git)) == self.head.tree_id:
            return self
        who = pygit2.Signature("dream", "dream@localhost")
        staged = self.git.create_commit(None, who, who, "Staged changes", tree, [self.head.id])
        return replace(self, head=self.git[staged].peel(pygit2.Commit))

    @cached_property
    def common(self) -> Path:
        """The git folder that all worktrees of the repository share."""
        own = Path(self.git.path)
        link = own / "commondir"
        return (own / link.read_text().strip() if link.is_file() else own).resolve()

    @cached_property
    def branches(self) -> dict[str, pygit2.Commit]:
        """The tip of each local and remote branch."""
        tips = {}
        for name in self.git.branches:
            with suppress(*UNREADABLE):
                tips[name] = self.git.branches[name].peel(pygit2.Commit)
        return tips

    @cached_property
    def on_default_branch(self) -> "Repository":
        """The same folder at the tip of the default branch, or itself if HEAD is there."""
        remote = self.git.references.get("refs/remotes/origin/HEAD")
        named = [str(remote.target).removeprefix("refs/remotes/origin/")] if remote else []
        for name in (*named, *_DEFAULT_NAMES):
            if tips := [self.branches[n] for n in (name, f"origin/{name}") if n in self.branches]:
                tip = max(tips, key=lambda commit: commit.commit_time)
                is_here = self.git.head.shorthand == name or tip.id == self.head.id
                return self if is_here else replace(self, head=tip)
        return self

    @cached_property
    def files(self) -> dict[str, FileVersion]:
        return {path: new for path, _, new in self.differences(None, self.head) if new}

    @cached_property
    def changes(self) -> list[FileChange]:
        """What each commit but a merge did to each file, newest first, up to `MOST_COMMITS`."""
        found: list[FileChange] = []
        with suppress(*UNREADABLE):
            walk = self.git.walk(self.head.id, SortMode.TOPOLOGICAL | SortMode.TIME)
            for commit in islice(walk, MOST_COMMITS):
                if len(parents := commit.parents) < 2:
                    made = Commit.of(commit)
                    changed = self.differences(parents[0] if parents else None, commit)
                    found += [FileChange(made, *difference, self) for difference in changed]
        return found

    def commits_beyond(self, base: str) -> set[str] | None:
        """Return the ids of the commits that HEAD has and `base` lacks. None for a bad name."""
        with suppress(*UNREADABLE):
            walk = self.git.walk(self.head.id)
            walk.hide(self.git.revparse_single(base).peel(pygit2.Commit).id)
            return {str(commit.id) for commit in walk}
        return None

    def renames(self, commit: Commit) -> dict[str, str]:
        """Return the new path of each file that the commit renamed within the project."""
        if commit.id not in self._renames:
            self._renames[commit.id] = {}
            with suppress(*UNREADABLE):
                made = self.git[commit.id].peel(pygit2.Commit)
                old, new = self._tree(made.parents[0]), self._tree(made)
                if old is not None and new is not None:
                    diff = old.diff_to_tree(new)
                    diff.find_similar()
                    self._renames[commit.id] = {
                        self._named(delta.old_file.raw_path): self._named(delta.new_file.raw_path)
                        for delta in diff.deltas
                        if delta.status == DeltaStatus.RENAMED
                    }
        return self._renames[commit.id]

    def held_before(self, path: str, words: str, commit: Commit) -> bool | None:
        """Whether the file had these words in the commit's parent. None if that cannot be read."""
        with suppress(*UNREADABLE, IndexError):
            tree = self._tree(self.git[commit.id].peel(pygit2.Commit).parents[0])
            if tree is None or self._own(path) not in tree:
                return False
            return words.encode() in tree[self._own(path)].peel(pygit2.Blob).data
        return None

    def differences(
        self, old: pygit2.Commit | None, new: pygit2.Commit
    ) -> Iterator[tuple[str, FileVersion | None, FileVersion | None]]:
        """Yield each path that differs between two commits, with its old and new version."""
        return self._compare(self._tree(old) if old else None, self._tree(new), self.prefix)

    def is_part_of(self, other: "Repository") -> bool:
        """Whether the other holds all its files, in the same or another worktree."""
        same = self.common == other.common
        return same and PurePosixPath(self.inside).is_relative_to(other.inside)

    def is_ignored(self, path: str) -> bool:
        with suppress(*UNREADABLE):
            return self.git.path_is_ignored(posixpath.join(self.inside, self._own(path)))
        return False

    def holds_unseen(self, path: str) -> bool:
        """Whether the path is ignored, not committed, or in another folder of the repository."""
        with suppress(*UNREADABLE):
            ignored = self.is_ignored(path) or self.is_ignored(f"{path}/")
            outside = bool(self.inside) and path in self.head.tree
            place = self.folder / self._own(path)
            left = [f"{path}/{name}" for name in os.listdir(place)] if place.is_dir() else []  # noqa: PTH208
            return ignored or outside or place.is_file() or not all(map(self.is_ignored, left))
        return False

    def _own(self, path: str) -> str:
        return path.removeprefix(self.prefix)

    def _named(self, path: bytes | None) -> str:
        return self.prefix + (path or b"").decode(errors="replace")

    def _tree(self, commit: pygit2.Commit) -> pygit2.Tree | None:
        if self.inside and self.inside not in commit.tree:
            return None
        found = commit.tree[self.inside] if self.inside else commit.tree
        return found if isinstance(found, pygit2.Tree) else None

    def _compare(
        self, old: pygit2.Tree | None, new: pygit2.Tree | None, above: str
    ) -> Iterator[tuple[str, FileVersion | None, FileVersion | None]]:
        """Compare two trees without opening the folders that are the same.

        libgit2's diff opens them all, and takes six times as long on a tree of 20,000 files.
        """
        before, after = ({e.raw_name or b"": e for e in tree or ()} for tree in (old, new))
        for name in sorted(before.keys() | after.keys()):
            was, now = before.get(name), after.get(name)
            if was is not None and now is not None and was.id == now.id:
                continue
            path = above + name.decode(errors="replace")
            folders = [entry if isinstance(entry, pygit2.Tree) else None for entry in (was, now)]
            if folders != [None, None]:
                yield from self._compare(folders[0], folders[1], f"{path}/")
            if any(versions := (self._version(was), self._version(now))):
                yield path, *versions

    def _version(self, entry: pygit2.Object | None) -> FileVersion | None:
        if entry is None or isinstance(entry, pygit2.Tree):
            return None
        return FileVersion(self.git, entry.id, entry.filemode or 0)


def line_dates(file: Path) -> dict[str, datetime]:
    """Return when each committed line was written, by `git blame` and the line's stripped text.

    Lines of a shallow clone's first commit are left out, since they may be much older than it.
    """
    dates: dict[str, datetime] = {}
    with suppress(NoRepositoryError, *UNREADABLE):
        repository = Repository.open(file.parent)
        git, path = repository.git, f"{repository.inside}/{file.name}".lstrip("/")
        data = repository.head.tree[path].peel(pygit2.Blob).data
        lines = to_text(data, "replace").split("\n")
        for hunk in git.blame(path):
            commit = git[hunk.final_commit_id].peel(pygit2.Commit)
            if commit.parent_ids or not git.is_shallow:
                time = datetime.fromtimestamp(commit.author.time, UTC)
                start = hunk.final_start_line_number - 1
                for line in map(str.strip, lines[start : start + hunk.lines_in_hunk]):
                    dates[line] = max(time, dates.get(line, time))
    return dates
