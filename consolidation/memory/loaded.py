"""Find the instruction files that a scope's agents load, and tell which other projects share."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from consolidation.checkout import roles
from consolidation.memory.instruction_files import (
    AT_ROOT,
    instruction_files,
    matching,
    with_imports,
)
from consolidation.scope import Scope
from consolidation.text.words import digest

if TYPE_CHECKING:
    from consolidation.checkout.repository import Repository

WORTH_KEEPING = 1_000
"""Tracked files. Listing fewer costs too little to be cached between commands."""
_listed: dict[str, list[str]] = {}


@dataclass(frozen=True)
class _Agent:
    folder: Path
    user_level: tuple[str, ...]
    """What it loads from that folder, for every project."""
    above: tuple[str, ...] = ()
    """What it loads from each folder above a project."""


def loaded_files(scope: Scope) -> list[Path]:
    """The real files that are read as instructions although the config does not name them.

    A memory file that `instructions` names too stands for itself and that list alone.
    """
    named = [path.expanduser().resolve() for path in scope.options.instructions]
    if scope.memory in named:
        return []
    given = [*named, *([scope.memory] if roles.is_instructions(scope.memory.name) else [])]
    found = [imported for file in given for imported in with_imports(file.parent, [file])]
    if scope.projects:
        found += _of_projects(scope)
    return [f for f in dict.fromkeys(found) if f not in named and not _is_own_note(scope, f)]


def with_loaded(scope: Scope) -> Scope:
    """The scope with those files among its `instructions`, so that they are no evidence."""
    return scope.with_options(instructions=(*scope.options.instructions, *loaded_files(scope)))


def shared_files(scope: Scope, files: Iterable[Path]) -> Iterator[Path]:
    """The instruction files that serve other projects too: the user's, and those that lie above."""
    if not (projects := [project.resolve() for project in scope.projects]):
        return
    named = {scope.memory, *(path.expanduser().resolve() for path in scope.options.instructions)}
    folders = {agent.folder for agent in _agents()}
    for file in files:
        if scope.memory in (parents := list(file.parents)):
            continue
        holding = [project for project in projects if project in parents]
        if users := folders.intersection(parents):  # An agent may keep worktrees in its folder.
            is_shared = all(users.isdisjoint(project.parents) for project in holding)
        else:
            owner = next((f.parent for f in parents[:2] if f.name == ".claude"), file.parent)
            is_above = any(owner in project.parents for project in projects)
            is_shared = not holding and (is_above or file not in named)
        if is_shared:
            yield file


def _agents() -> list[_Agent]:
    home = Path.home()
    config = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")

    def moved(variable: str, default: Path) -> Path:
        return Path(os.environ.get(variable) or default).expanduser().resolve()

    claude = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/**/*.md")
    either = ("AGENTS.md", "CLAUDE.md")
    return [
        _Agent(
            moved("CLAUDE_CONFIG_DIR", home / ".claude"),
            ("CLAUDE.md", "rules/**/*.md", "agent-memory/**/*.md"),
            claude,
        ),
        _Agent(moved("CODEX_HOME", home / ".codex"), ("AGENTS.md", "AGENTS.override.md")),
        _Agent((moved("GEMINI_CLI_HOME", home) / ".gemini").resolve(), ("GEMINI.md",)),
        _Agent(moved("PI_CODING_AGENT_DIR", home / ".pi" / "agent"), either, either),
        _Agent(
            moved("COPILOT_HOME", home / ".copilot"),
            ("copilot-instructions.md", "instructions/**/*.instructions.md"),
        ),
        _Agent((config / "opencode").resolve(), ("AGENTS.md",)),
        _Agent((config / "goose").resolve(), (".goosehints", "AGENTS.md")),
    ]


def _is_used(agent: _Agent, places: list[Path]) -> bool:
    """Whether notes or sessions lie in the agent's folder, or in the data folder of its name."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    folders = (agent.folder, (data / agent.folder.name).resolve())
    return any(place.is_relative_to(folder) for place in places for folder in folders)


def _of_projects(scope: Scope) -> Iterator[Path]:
    """The projects' own files, then those above them, then the user's."""
    places = [scope.memory, *(path.resolve() for path in scope.transcripts)]
    agents = [agent for agent in _agents() if _is_used(agent, places)]
    for project, repository in _projects(scope):
        tracked = _tracked(scope, repository) if repository else []
        yield from instruction_files(project, tracked, [agent.folder for agent in agents])
        depth = len(Path(repository.inside).parts) if repository else 0
        above = [pattern for agent in agents for pattern in agent.above]
        for level, folder in enumerate(project.parents):
            yield from with_imports(folder, matching(folder, AT_ROOT if level < depth else above))
    for agent in agents:  # The user wrote these, so their links and imports may lead anywhere.
        yield from with_imports(Path(agent.folder.anchor), matching(agent.folder, agent.user_level))


def _projects(scope: Scope) -> Iterator[tuple[Path, "Repository | None"]]:
    """Of several worktrees of one repository, only the first, as in the checkout."""
    # Only a scope with projects pays for libgit2.
    from consolidation.checkout.repository import NoRepositoryError, Repository

    opened: list[Repository] = []
    for folder in scope.projects:
        try:
            repository = Repository.open(folder)
        except NoRepositoryError:
            yield folder.resolve(), None
            continue
        if not any(map(repository.is_part_of, opened)):
            opened.append(repository)
            yield repository.folder, repository


def _tracked(scope: Scope, repository: "Repository") -> list[str]:
    """The committed instruction files. The tree is listed once for each commit."""
    key = digest(repository.head.id, repository.inside, roles.INSTRUCTIONS.pattern)
    cache = scope.cache / f"instructions-{digest(repository.folder)}.json"
    if key not in _listed:
        with suppress(OSError, ValueError, KeyError, TypeError):
            _listed[key] = json.loads(cache.read_bytes())[key]
    if key not in _listed:
        _listed[key] = list(filter(roles.is_instructions, repository.files))
        if len(repository.files) >= WORTH_KEEPING:
            with suppress(OSError):  # A scope with no state yet is given none.
                scope.cache.mkdir(0o700, exist_ok=True)
                cache.touch(0o600)
                cache.write_text(json.dumps({key: _listed[key]}), encoding="utf-8")
    return _listed[key]


def _is_own_note(scope: Scope, file: Path) -> bool:
    """A file of the memory stays an ordinary note, even if an instruction file imports it."""
    if scope.folder and file.is_relative_to(scope.folder):
        return True
    if not file.is_relative_to(scope.memory):
        return False
    return not any(part.startswith(".") for part in file.relative_to(scope.memory).parts)
