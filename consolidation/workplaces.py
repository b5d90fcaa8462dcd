"""Tell which project a working directory belongs to. Git's files are read, and git is not run."""

import os
from collections.abc import Collection
from pathlib import Path

_CLAUDE_WORKTREES = "/.claude/worktrees/"
_LONGEST_PATH = 4096


def project_of(directory: str | Path) -> Path:
    """Return the main checkout of the repository around a directory, or else the directory.

    The directory need not exist any more.
    """
    place = Path(os.path.realpath(str(directory).partition(_CLAUDE_WORKTREES)[0]))
    folder = _checkout_around(place)
    return _main_checkout(folder) if folder else place


def in_main_checkout(directory: Path) -> tuple[Path, Path] | None:
    """Return the linked worktree around a directory, and the same place in the main checkout."""
    folder = _checkout_around(directory)
    if not folder or (main := _main_checkout(folder)) == folder:
        return None
    return folder, main / directory.relative_to(folder)


def worktrees(project: Path) -> list[Path]:
    """Return the linked worktrees that git has on record, deleted ones too until pruned."""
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
    return (
        Path(directory).is_absolute() and directory.isprintable() and len(directory) < _LONGEST_PATH
    )


def _checkout_around(place: Path) -> Path | None:
    # Unlike `Path.exists`, this raises nothing for a folder that may not be read.
    return next((f for f in (place, *place.parents) if os.path.exists(f / ".git")), None)  # noqa: PTH110


def _main_checkout(checkout: Path) -> Path:
    own = _pointer(checkout / ".git")
    if own is None or own.parent.name != "worktrees":
        return checkout
    shared = own.parent.parent
    return shared.parent if shared.name.startswith(".") else shared


def _pointer(file: Path) -> Path | None:
    """Return the path that one of git's one-line files holds."""
    try:
        target = os.fsdecode(file.read_bytes()).removeprefix("gitdir:").strip()
        return Path(os.path.realpath(file.parent / target))
    except (OSError, ValueError):
        return None
