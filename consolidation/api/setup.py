"""Find the agents' projects, and write them into `dream.toml`."""

import json
import os
import shutil
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import ValidationError
from tomlkit.exceptions import TOMLKitError

from consolidation.api.discovery import discover
from consolidation.config import FILE_NAME, Config, Settings, default_path, load_config
from consolidation.discovered import as_written
from consolidation.errors import UsageError
from consolidation.memory.hosts import config_file, offers
from consolidation.memory.hosts.config_file import LISTS, spelled
from consolidation.memory.hosts.discovery import search
from consolidation.memory.hosts.pairing import LeftOut, Project, pair
from consolidation.memory.hosts.sightings import host_folders, sightings
from consolidation.scope import Scope, dream_home

__all__ = ["Finding", "Setup", "new_projects", "set_options", "set_up", "spelled"]


@dataclass(frozen=True)
class Finding:
    """A project, and what became of it."""

    name: str
    project: Project
    outcome: Literal["new", "extended", "unchanged", "removed"]
    """`removed`: an earlier run wrote it, and the user took it out."""
    added: tuple[Path, ...] = ()
    """What an `extended` scope gained."""


@dataclass
class Setup:
    path: Path
    searched: list[Path]
    left_out: list[LeftOut]
    findings: list[Finding] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    changed: bool = False
    """The file was written, or would have been in a dry run."""


def set_up(*, dry_run: bool = False) -> Setup:
    """Only add to an existing file. What was offered once is not offered again."""
    path = default_path()
    exists = path.exists()
    config = load_config(path) if exists else Config(Settings(), path)
    before = path.read_bytes().decode() if exists else ""
    projects, left_out = pair(sightings(keep=not dry_run))
    setup = Setup(path, list(host_folders().values()), left_out)
    offered = offers.read(path) if exists else set()
    text = before.removeprefix("\ufeff") if exists else config_file.HEADER
    try:
        for project in projects:
            text = _add(text, project, config, offered, setup)
        Settings.model_validate(tomllib.loads(text))
    except (TOMLKitError, tomllib.TOMLDecodeError, ValidationError):
        raise UsageError(
            f"{path} was left as it is, because nothing can be added to its scopes. "
            "Write each as a [scopes.NAME] table, and run `dream init` again."
        ) from None
    text = "\ufeff" * before.startswith("\ufeff") + text
    setup.changed = text != before
    if not dry_run:
        if setup.changed:
            _replace(path.resolve(), text)
        dream_home().mkdir(mode=0o700, parents=True, exist_ok=True)
        offered.update(offer for project in projects for offer in offers.of(project))
        _replace(offers.record(path), json.dumps(sorted(offered)))
        for scope in load_config(path).scopes:
            discover(scope)
    _warn_if_hidden(setup)
    return setup


def new_projects(config: Config) -> list[Project]:
    """The projects that `dream init` would add to this file, the busiest first."""
    if config.path != default_path():
        return []
    offered = offers.read(default_path())
    found = (
        project
        for project in pair(sightings())[0]
        if not _configured(project, config)
        and offers.key(project.memory, "memory", project.memory) not in offered
    )
    return sorted(found, key=lambda project: -project.sessions.total())


def set_options(path: Path, options: Mapping[str, str]) -> None:
    """Write keys at the top level of the file."""
    before = path.read_bytes().decode()
    text = config_file.with_options(before.removeprefix("\ufeff"), options)
    _replace(path.resolve(), "\ufeff" * before.startswith("\ufeff") + text)


def _warn_if_hidden(setup: Setup) -> None:
    nearby = (folder / FILE_NAME for folder in (Path.cwd(), *Path.cwd().parents))
    nearest = next(filter(Path.is_file, nearby), setup.path)
    if nearest != setup.path and not os.environ.get("DREAM_CONFIG"):
        setup.notices.append(f"In this directory, commands read {spelled(nearest)} instead.")


def _add(text: str, project: Project, config: Config, offered: set[str], setup: Setup) -> str:
    """The text with all that is new about the project."""
    scope = _configured(project, config)
    if scope is None:
        taken = {*config.settings.scopes, *(finding.name for finding in setup.findings)}
        name = config_file.name_for(project, taken)
        removed = offers.key(project.memory, "memory", project.memory) in offered
        setup.findings.append(Finding(name, project, "removed" if removed else "new"))
        return text if removed else config_file.with_scope(text, name, project)
    if scope.memory != project.memory.resolve():
        setup.notices.append(_other_memory(scope, project.memory, config))
    new = _missing(project, scope, offered) if scope.name in config.settings.scopes else {}
    added = tuple(path for paths in new.values() for path in paths)
    setup.findings.append(Finding(scope.name, project, "extended" if new else "unchanged", added))
    shared = "transcripts" in new and project.is_filed_with_others
    return config_file.with_paths(text, scope.name, new, shared=shared) if new else text


def _other_memory(scope: Scope, other: Path, config: Config) -> str:
    """A scope's `memory` never changes, since its store goes by that path."""
    kept = f"{scope.name} keeps its memory, {spelled(scope.memory)}"
    found = search(scope, config, sightings(keep=False)).folder if scope.discovers else None
    if other.resolve() == found or other.is_file():
        return f"{kept}, and checks {spelled(other)} too."
    return f"{kept}. To check {spelled(other)} too, give it a [scopes.NAME] table of its own."


def _configured(project: Project, config: Config) -> Scope | None:
    """The scope with the same memory, or else the one that the user has given the project to."""
    memory, root = project.memory.resolve(), project.projects[:1]
    same = (scope for scope in config.scopes if scope.memory == memory)
    chosen = (s for s in config.scopes if [path.resolve() for path in s.projects[:1]] == root != [])
    return next(same, None) or next(chosen, None)


def _missing(project: Project, scope: Scope, offered: set[str]) -> dict[str, list[Path]]:
    have = (
        as_written(scope).transcripts,
        scope.projects,
        (*scope.options.instructions, scope.memory),
    )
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


def _replace(file: Path, text: str) -> None:
    """The file is whole at every moment, and keeps its mode."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.tmp")
    try:
        draft.write_bytes(text.encode())
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
