"""Join what the agents left into one project for each memory."""

# The tests of os.path answer False where a folder may not be entered. Those of Path raise.
# ruff: noqa: PTH110

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from os.path import exists, isdir, isfile
from pathlib import Path

from consolidation.config import PLACEHOLDER
from consolidation.memory.hosts.sightings import (
    ANTIGRAVITY,
    CLAUDE_CODE,
    CLINE,
    CODEX,
    COPILOT,
    CURSOR,
    FILED_TOGETHER,
    GEMINI,
    GOOSE,
    HERMES,
    OPENCLAW,
    OPENCODE,
    PI,
    Sighting,
    claude_memory,
    moved_memory,
)
from consolidation.memory.layout import is_codex_store
from consolidation.workplaces import project_of, worktrees

_INSTRUCTIONS = {
    CLAUDE_CODE: ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"),
    OPENCLAW: (),
    CODEX: ("AGENTS.md",),
    PI: ("AGENTS.md", "CLAUDE.md"),
    GEMINI: ("GEMINI.md", "AGENTS.md"),
    COPILOT: (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md"),
    OPENCODE: ("AGENTS.md", "CLAUDE.md"),
    CURSOR: ("AGENTS.md", "CLAUDE.md"),
    GOOSE: ("AGENTS.md", ".goosehints"),
    CLINE: ("AGENTS.md", ".clinerules"),
    ANTIGRAVITY: ("GEMINI.md", "AGENTS.md"),
}
_ASSISTANTS = {OPENCLAW, HERMES}
"""Their memory belongs to the agent, and to no repository."""


@dataclass
class Project:
    """What would make one scope."""

    memory: Path
    projects: list[Path] = field(default_factory=list)
    """The main checkout comes first."""
    transcripts: list[Path] = field(default_factory=list)
    instructions: list[Path] = field(default_factory=list)
    sessions: Counter[str] = field(default_factory=Counter)
    """How many sessions each host has."""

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


def pair(seen: Sequence[Sighting]) -> tuple[list[Project], list[LeftOut]]:
    found: dict[Path, Project] = {}
    left: list[LeftOut] = []
    for root, group in by_project(seen):
        instructions = _instruction_files(root, group)
        shared = memory_folder(root, group) or next(iter(instructions), None)
        if shared is None or not _can_be_named(shared, group):
            place = root or group[0].transcripts[0]
            left.append(LeftOut(place, sum(s.sessions for s in group), _reason(root, shared)))
            continue
        # Older versions of Claude Code kept notes for each worktree. Such notes stay apart.
        moved = root and moved_memory(root)
        memories = [(not moved and with_notes(s.memory)) or shared for s in group]
        apart = {s.directory for s, own in zip(group, memories, strict=True) if own != shared}
        for sighting, memory in zip(group, memories, strict=True):
            project = found.setdefault(memory.resolve(), Project(memory))
            if memory == shared and root:
                _extend(project.projects, [root, *(t for t in worktrees(root) if t not in apart)])
                _extend(project.instructions, (path for path in instructions if path != memory))
            _join(project, sighting)
    return list(found.values()), left


def by_project(seen: Sequence[Sighting]) -> list[tuple[Path | None, list[Sighting]]]:
    roots = {s.directory: project_of(s.directory) for s in seen if s.directory}
    mains = {tree: root for root in set(roots.values()) for tree in worktrees(root)}
    remembered = {roots[s.directory] for s in seen if s.directory and s.memory}
    groups: dict[Path, list[Sighting]] = defaultdict(list)
    for sighting in seen:
        if not sighting.directory:
            continue
        root = sighting.directory if sighting.host in _ASSISTANTS else roots[sighting.directory]
        if not exists(root) and not sighting.memory:
            root = _former_project(root, mains, remembered)
        groups[root.resolve()].append(sighting)
    return [*sorted(groups.items()), *((None, [s]) for s in seen if not s.directory)]


def _former_project(gone: Path, mains: dict[Path, Path], remembered: set[Path]) -> Path:
    """A deleted directory was a worktree that git still lists, or part of a deleted project."""
    for folder in (gone, *gone.parents):
        if exists(folder):
            break
        if folder in mains or folder in remembered:
            return mains.get(folder, folder)
    return gone


def memory_folder(root: Path | None, group: list[Sighting]) -> Path | None:
    folders = [s.memory for s in group if s.host in _ASSISTANTS]
    if root and any(s.host == CLAUDE_CODE for s in group):
        folders.append(claude_memory(root))
    folders += sorted((s.memory for s in group), key=lambda folder: not with_notes(folder))
    if root:
        folders.append(root / "memory-bank")
    return next(filter(isdir, filter(None, folders)), None)


def with_notes(folder: Path | None) -> Path | None:
    return folder if folder and any(folder.glob("*.[mM][dD]")) else None


def _instruction_files(root: Path | None, group: list[Sighting]) -> list[Path]:
    """One link and its target count once. An OpenClaw workspace holds its own."""
    hosts = {sighting.host for sighting in group}
    if root is None or hosts & _ASSISTANTS:
        return []
    names = (name for host, known in _INSTRUCTIONS.items() if host in hosts for name in known)
    files = filter(isfile, (root / name for name in names))
    return [] if _is_generated(root) else list(dict.fromkeys(file.resolve() for file in files))


def _is_generated(folder: Path) -> bool:
    return os.access(folder, os.X_OK) and is_codex_store(folder)


def _can_be_named(memory: Path, group: list[Sighting]) -> bool:
    paths = (memory, *(path for sighting in group for path in sighting.transcripts))
    return all(str(path).isprintable() and PLACEHOLDER not in str(path) for path in paths)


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


def _join(project: Project, sighting: Sighting) -> None:
    project.sessions[sighting.host] += sighting.sessions
    _extend(project.transcripts, sighting.transcripts)
    if not sighting.directory:
        return
    directory = sighting.directory.resolve()
    # A deleted directory no longer leads to its project, so `own_sessions_only` needs it named.
    lost = sighting.host in FILED_TOGETHER and project_of(directory) not in project.projects
    if lost or not any(map(directory.is_relative_to, project.projects)):
        _extend(project.projects, [directory])


def _extend(paths: list[Path], more: Iterable[Path]) -> None:
    paths += [path for path in dict.fromkeys(more) if path not in paths and str(path).isprintable()]
