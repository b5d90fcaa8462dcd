"""Pair the agents' sessions with their memory, which gives one project for each memory."""

# The tests of os.path answer False where a folder may not be entered. Those of Path raise.
# ruff: noqa: PTH110

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from os.path import exists, isdir, isfile
from pathlib import Path

from consolidation.memory.hosts.agents import (
    ASSISTANTS,
    FILED_TOGETHER,
    PROJECT_INSTRUCTIONS,
    Agent,
)
from consolidation.memory.hosts.layout import is_codex_store
from consolidation.memory.hosts.sessions import SessionGroup, claude_memory, moved_memory
from consolidation.options import PLACEHOLDER
from consolidation.workplaces import project_of, worktrees


@dataclass
class FoundProject:
    """A memory with its directories, transcripts and instruction files: a scope to be."""

    memory: Path
    projects: list[Path] = field(default_factory=list)
    """The directories that its agents work in, the main checkout first."""
    transcripts: list[Path] = field(default_factory=list)
    instructions: list[Path] = field(default_factory=list)
    sessions: Counter[str] = field(default_factory=Counter)
    """How many sessions each agent has."""

    @property
    def is_filed_with_others(self) -> bool:
        """Whether its transcripts may hold other projects' sessions too."""
        return not FILED_TOGETHER.isdisjoint(self.sessions)


@dataclass(frozen=True)
class LeftOut:
    """Sessions that have no memory to be checked against."""

    path: Path
    sessions: int
    reason: str


def pair_projects(seen: Sequence[SessionGroup]) -> tuple[list[FoundProject], list[LeftOut]]:
    """Return the projects that the sessions make, and the sessions that have no memory."""
    found: dict[Path, FoundProject] = {}
    left: list[LeftOut] = []
    for root, groups in by_project(seen):
        instructions = _instruction_files(root, groups)
        shared = memory_folder(root, groups) or next(iter(instructions), None)
        paths = map(str, (shared, *(path for group in groups for path in group.transcripts)))
        if shared is None or not all(p.isprintable() and PLACEHOLDER not in p for p in paths):
            place = root or groups[0].transcripts[0]
            left.append(LeftOut(place, sum(g.count for g in groups), _reason(root, shared)))
            continue
        # Older versions of Claude Code kept notes for each worktree. Such notes stay apart.
        moved = root and moved_memory(root)
        memories = [(not moved and with_notes(g.memory)) or shared for g in groups]
        apart = {g.directory for g, own in zip(groups, memories, strict=True) if own != shared}
        for group, memory in zip(groups, memories, strict=True):
            project = found.setdefault(memory.resolve(), FoundProject(memory))
            if memory == shared and root:
                _extend(project.projects, [root, *(t for t in worktrees(root) if t not in apart)])
                _extend(project.instructions, (path for path in instructions if path != memory))
            _join(project, group)
    return list(found.values()), left


def by_project(seen: Sequence[SessionGroup]) -> list[tuple[Path | None, list[SessionGroup]]]:
    """Gather the groups under the main checkout of their directory, or under None."""
    roots = {g.directory: project_of(g.directory) for g in seen if g.directory}
    mains = {tree: root for root in set(roots.values()) for tree in worktrees(root)}
    remembered = {roots[g.directory] for g in seen if g.directory and g.memory}
    by_root: dict[Path, list[SessionGroup]] = defaultdict(list)
    for group in seen:
        if not group.directory:
            continue
        root = group.directory if group.agent in ASSISTANTS else roots[group.directory]
        if not exists(root) and not group.memory:
            root = _former_project(root, mains, remembered)
        by_root[root.resolve()].append(group)
    return [*sorted(by_root.items()), *((None, [g]) for g in seen if not g.directory)]


def _former_project(gone: Path, mains: dict[Path, Path], remembered: set[Path]) -> Path:
    """Return the project of a deleted directory, or else the directory itself.

    It may have been a worktree that git still lists, or part of a deleted project that has notes.
    """
    for folder in (gone, *gone.parents):
        if exists(folder):
            break
        if folder in mains or folder in remembered:
            return mains.get(folder, folder)
    return gone


def memory_folder(root: Path | None, groups: list[SessionGroup]) -> Path | None:
    """Return the folder of notes that a project's agents keep, if they have one."""
    folders = [g.memory for g in groups if g.agent in ASSISTANTS]
    if root and any(g.agent is Agent.CLAUDE_CODE for g in groups):
        folders.append(claude_memory(root))
    folders += sorted((g.memory for g in groups), key=lambda folder: not with_notes(folder))
    if root:
        folders.append(root / "memory-bank")
    return next(filter(isdir, filter(None, folders)), None)


def with_notes(folder: Path | None) -> Path | None:
    """Return the folder if it holds any Markdown file."""
    return folder if folder and any(folder.glob("*.[mM][dD]")) else None


def _instruction_files(root: Path | None, groups: list[SessionGroup]) -> list[Path]:
    """List the project's real instruction files. An assistant's are in its memory."""
    agents = {group.agent for group in groups}
    if root is None or agents & ASSISTANTS:
        return []
    names = (
        name for agent, known in PROJECT_INSTRUCTIONS.items() if agent in agents for name in known
    )
    files = filter(isfile, (root / name for name in names))
    return [] if _is_generated(root) else list(dict.fromkeys(file.resolve() for file in files))


def _is_generated(folder: Path) -> bool:
    return os.access(folder, os.X_OK) and is_codex_store(folder)


def _reason(root: Path | None, memory: Path | None) -> str:
    if memory:
        return "its path cannot be written in dream.toml"
    if root is None:
        return "its project's directory is unknown"
    if not exists(root):
        return "the directory is gone"
    if _is_generated(root):
        return "Codex's generated store is never edited"
    return "no memory folder or instruction file yet"


def _join(project: FoundProject, group: SessionGroup) -> None:
    project.sessions[group.agent] += group.count
    _extend(project.transcripts, group.transcripts)
    if not group.directory:
        return
    directory = group.directory.resolve()
    # A deleted directory no longer leads to its project, so `own_sessions_only` needs it named.
    lost = group.agent in FILED_TOGETHER and project_of(directory) not in project.projects
    if lost or not any(map(directory.is_relative_to, project.projects)):
        _extend(project.projects, [directory])


def _extend(paths: list[Path], more: Iterable[Path]) -> None:
    paths += [path for path in dict.fromkeys(more) if path not in paths and str(path).isprintable()]
