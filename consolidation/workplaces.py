"""Which project a working directory belongs to. Git's files are read, and git is not run."""

import os
from collections.abc import Collection
from pathlib import Path

_CLAUDE_WORKTREES = "/.claude/worktrees/"


def project_of(directory: str | Path) -> Path:
    """The main checkout of the repository around the directory, or else the directory itself.

    The directory need not exist any more.
    """
    place = Path(os.path.realpath(str(directory).partition(_CLAUDE_WORKTREES)[0]))
    for folder in (place, *place.parents):
        if os.path.exists(folder / ".git"):  # noqa: PTH110
            return _main_checkout(folder)
    return place


def in_main_checkout(directory: Path) -> tuple[Path, Path] | None:
    """The linked worktree around a resolved directory, and the same place in its main checkout."""
    for folder in (directory, *directory.parents):
        if os.path.exists(folder / ".git"):  # noqa: PTH110
            main = _main_checkout(folder)
            return None if main == folder else (folder, main / directory.relative_to(folder))
    return None


def worktrees(project: Path) -> list[Path]:
    """The linked worktrees that git has on record, deleted ones too until they are pruned."""
    records = (*project.glob(".git/worktrees/*/gitdir"), *project.glob("worktrees/*/gitdir"))
    return [link.parent for record in sorted(records) if (link := _pointer(record))]


def belongs(directory: str, projects: Collection[Path]) -> bool:
    """Whether work in the directory is work on one of the projects, given as resolved paths.

    A repository inside another, or inside the home folder, is a project of its own.
    """
    if not is_place(directory):
        return False
    place = Path(os.path.realpath(directory))
    if place in projects or project_of(directory) in projects:
        return True
    deleted = (t for p in projects for t in worktrees(p) if not os.path.exists(t))  # noqa: PTH110
    return any(map(place.is_relative_to, deleted))


def is_place(directory: str) -> bool:
    """Whether a transcript's working directory could be a path on this machine."""
    return Path(directory).is_absolute() and directory.isprintable() and len(directory) < 4096


def _main_checkout(checkout: Path) -> Path:
    own = _pointer(checkout / ".git")
    if own is None or own.parent.name != "worktrees":
        return checkout
    shared = own.parent.parent
    return shared.parent if shared.name.startswith(".") else shared


def _pointer(file: Path) -> Path | None:
    """The path that one of git's one-line files holds."""
    try:
        target = os.fsdecode(file.read_bytes()).removeprefix("gitdir:").strip()
        return Path(os.path.realpath(file.parent / target))
    except (OSError, ValueError):
        return None
