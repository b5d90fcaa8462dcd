"""Find the agents' projects, and write them into `dream.toml`."""

import json
import os
import tomllib
from codecs import BOM_UTF8
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import ValidationError
from tomlkit.exceptions import TOMLKitError

from consolidation import atomic
from consolidation.api.discovery import discover
from consolidation.config import FILE_NAME, Config, default_path, editing, load_config, offers
from consolidation.config.discovered import as_written
from consolidation.config.discovery import search
from consolidation.config.editing import LISTS, spelled
from consolidation.config.settings import Settings
from consolidation.errors import UsageError
from consolidation.memory.hosts.agents import agent_folders
from consolidation.memory.hosts.projects import FoundProject, LeftOut, pair_projects
from consolidation.memory.hosts.sessions import find_sessions
from consolidation.scope import Scope, dream_home
from consolidation.text.decoding import to_text


@dataclass(frozen=True)
class ProjectOutcome:
    """A project that `dream init` found, and what it did about it."""

    name: str
    project: FoundProject
    outcome: Literal["new", "extended", "unchanged", "removed"]
    """`removed` means that an earlier run wrote it, and the user took it out."""
    added: tuple[Path, ...] = ()
    """What an `extended` scope gained."""


@dataclass
class Setup:
    """What `dream init` found, and whether it wrote the file at `path`."""

    path: Path
    searched: list[Path]
    left_out: list[LeftOut]
    projects: list[ProjectOutcome] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    changed: bool = False
    """The file was written, or would have been in a dry run."""


def set_up(*, dry_run: bool = False) -> Setup:
    """Add the projects that are found to the user's `dream.toml`, and change nothing else in it.

    What was added once is recorded, so that it does not come back if the user takes it out.
    """
    path = default_path()
    exists = path.exists()
    config = load_config(path) if exists else Config(Settings(), path)
    before = to_text(path.read_bytes()) if exists else ""
    projects, left_out = pair_projects(find_sessions(keep=not dry_run))
    setup = Setup(path, list(agent_folders().values()), left_out)
    offered = offers.read(path) if exists else set()
    text = before if exists else editing.HEADER
    try:
        for project in projects:
            text = _add(text, project, config, offered, setup)
        Settings.model_validate(tomllib.loads(text))
    except (TOMLKitError, tomllib.TOMLDecodeError, ValidationError):
        raise UsageError(
            f"{path} was left as it is, because nothing can be added to its scopes. "
            "Write each as a [scopes.NAME] table, and run `dream init` again."
        ) from None
    setup.changed = text != before
    if not dry_run:
        if setup.changed:
            _write(path, text)
        dream_home().mkdir(mode=0o700, parents=True, exist_ok=True)
        offered.update(offer for project in projects for offer in offers.of(project))
        _write(offers.record(path), json.dumps(sorted(offered)))
        for scope in load_config(path).scopes:
            discover(scope)
    nearby = (folder / FILE_NAME for folder in (Path.cwd(), *Path.cwd().parents))
    nearest = next(filter(Path.is_file, nearby), path)
    if nearest != path and not os.environ.get("DREAM_CONFIG"):
        setup.notices.append(f"In this directory, commands read {spelled(nearest)} instead.")
    return setup


def new_projects(config: Config) -> list[FoundProject]:
    """Return the projects that `dream init` would add to this file, the busiest first."""
    if config.path != default_path():
        return []
    offered = offers.read(default_path())
    found = (
        project
        for project in pair_projects(find_sessions())[0]
        if not _scope_of(project, config)
        and offers.key(project.memory, "memory", project.memory) not in offered
    )
    return sorted(found, key=lambda project: -project.sessions.total())


def set_options(path: Path, options: Mapping[str, str]) -> None:
    """Write keys at the top level of the file."""
    _write(path, editing.with_options(to_text(path.read_bytes()), options))


def _add(text: str, project: FoundProject, config: Config, offered: set[str], setup: Setup) -> str:
    """Return the file's text with all that is new about the project, and note that in `setup`."""
    scope = _scope_of(project, config)
    if scope is None:
        taken = {*config.settings.scopes, *(found.name for found in setup.projects)}
        name = editing.name_for(project, taken)
        removed = offers.key(project.memory, "memory", project.memory) in offered
        setup.projects.append(ProjectOutcome(name, project, "removed" if removed else "new"))
        return text if removed else editing.with_scope(text, name, project)
    if scope.memory != project.memory.resolve():
        setup.notices.append(_second_memory_notice(scope, project.memory, config))
    new = _missing_paths(project, scope, offered) if scope.name in config.settings.scopes else {}
    added = tuple(path for paths in new.values() for path in paths)
    setup.projects.append(
        ProjectOutcome(scope.name, project, "extended" if new else "unchanged", added)
    )
    shared = "transcripts" in new and project.is_filed_with_others
    return editing.with_paths(text, scope.name, new, shared=shared) if new else text


def _second_memory_notice(scope: Scope, other: Path, config: Config) -> str:
    """Explain that the scope keeps its `memory`. Its store is found by that path."""
    kept = f"{scope.name} keeps its memory, {spelled(scope.memory)}"
    found = search(scope, config, find_sessions(keep=False)).folder if scope.discovers else None
    if other.resolve() == found or other.is_file():
        return f"{kept}, and checks {spelled(other)} too."
    return f"{kept}. To check {spelled(other)} too, give it a [scopes.NAME] table of its own."


def _scope_of(project: FoundProject, config: Config) -> Scope | None:
    """Return the scope with the project's memory, or else the one with its main checkout."""
    memory, root = project.memory.resolve(), project.projects[:1]
    same = (scope for scope in config.scopes if scope.memory == memory)
    chosen = (s for s in config.scopes if [path.resolve() for path in s.projects[:1]] == root != [])
    return next(same, None) or next(chosen, None)


def _missing_paths(project: FoundProject, scope: Scope, offered: set[str]) -> dict[str, list[Path]]:
    """Return, for each list setting, the project's paths that the scope lacks and never had."""
    instructions = (*scope.options.instructions, scope.memory)
    have = as_written(scope).transcripts, scope.projects, instructions
    missing = {}
    for key, paths in zip(LISTS, have, strict=True):
        known = {path.resolve() for path in paths}
        missing[key] = [
            path
            for path in getattr(project, key)
            if path.resolve() not in known
            and (key != "transcripts" or known.isdisjoint(path.resolve().parents))
            and not offers.was_made(offered, (project.memory, scope.memory), key, path)
        ]
    return {key: paths for key, paths in missing.items() if paths}


def _write(file: Path, text: str) -> None:
    """Replace a file in one step. A link to it, its mode and its byte order mark all stay."""
    file = file.resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch()
    mode, mark = file.stat().st_mode, BOM_UTF8 if file.read_bytes().startswith(BOM_UTF8) else b""
    atomic.write_bytes(file, mark + text.encode())
    file.chmod(mode)
