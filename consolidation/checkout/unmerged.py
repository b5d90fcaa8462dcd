"""Find work that is not committed, merged or pulled yet, which makes no note stale (rule 3).

It is never shown or quoted. It only stops a correction that it would make wrong again.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import pygit2
from pygit2.enums import FileStatus

from consolidation.checkout.files import Checkout
from consolidation.checkout.repository import (
    LARGEST_FILE,
    UNREADABLE,
    Commit,
    FileVersion,
    Repository,
)
from consolidation.text.decoding import to_text

MOST_BRANCHES, MOST_FILES = 30, 1000
"""The newest branches that are read, and the files that are read of each."""
STILL_OPEN = timedelta(days=30)
"""A branch this much older than a change on HEAD was squashed into it, or abandoned."""
_Edited = tuple[datetime, str, FileVersion | None, bytes]
"""When a file was edited, its path, the version that was edited, and its new content."""


@dataclass(frozen=True)
class UnmergedEdit:
    """The lines that a branch or a work tree adds to one file, and those that it removes."""

    time: datetime
    path: str
    added: str
    removed: frozenset[str]

    def is_open_at(self, time: datetime) -> bool:
        """Whether it is recent enough to count against a change of that time."""
        return self.time >= time - STILL_OPEN


def unmerged_edits(checkout: Checkout) -> list[UnmergedEdit]:
    """Return the edits on other branches and in work trees that HEAD does not have."""
    found = []
    for repository in checkout.repositories:
        for time, path, old, new in (*_on_branches(repository), *_uncommitted(repository)):
            if checkout.is_evidence(path):
                before, after = _stripped(old.read() if old else None), _stripped(new)
                # What HEAD has too has arrived by another way, such as a squashed merge.
                added = after - before - _stripped(checkout.contents.get(path))
                if added or path not in checkout.files:
                    found.append(UnmergedEdit(time, path, "\n".join(sorted(added)), before - after))
    return found


def _stripped(data: bytes | None) -> frozenset[str]:
    return frozenset(map(str.strip, to_text(data or b"", "replace").split("\n")))


def _on_branches(repository: Repository) -> Iterator[_Edited]:
    git, tips = repository.git, {tip.id: tip for tip in repository.branches.values()}
    for tip in sorted(tips.values(), key=lambda tip: -tip.commit_time)[:MOST_BRANCHES]:
        with suppress(*UNREADABLE):
            if (base := git.merge_base(repository.head.id, tip.id)) not in (None, tip.id):
                changed = repository.differences(git[base].peel(pygit2.Commit), tip)
                for path, old, new in islice(changed, MOST_FILES):
                    if new:
                        yield Commit.of(tip).time, path, old, new.read() or b""


def _uncommitted(repository: Repository) -> Iterator[_Edited]:
    """Yield the edits to tracked files in every worktree."""
    trees = [repository.git]
    with suppress(*UNREADABLE):
        trees = [pygit2.Repository(repository.common)]
        linked = map(trees[0].lookup_worktree, trees[0].list_worktrees())
        trees += [pygit2.Repository(tree.path) for tree in linked if not tree.is_prunable]
    for git in (git for git in trees[:MOST_BRANCHES] if git.workdir):
        with suppress(*UNREADABLE):
            root = Path(git.workdir, repository.inside).resolve()
            for name, status in islice(git.status(untracked_files="no").items(), MOST_FILES):
                file = Path(git.workdir).resolve() / name
                is_plain = file.is_relative_to(root) and file.resolve() == file and file.is_file()
                if is_plain and status != FileStatus.IGNORED and file.stat().st_size < LARGEST_FILE:
                    path = repository.prefix + file.relative_to(root).as_posix()
                    yield datetime.now(UTC), path, repository.files.get(path), file.read_bytes()
