"""The record of what `dream init` has written, which tells what a user removed from what is new."""

import json
from collections.abc import Iterable
from pathlib import Path

from consolidation.memory.hosts.config_file import LISTS
from consolidation.memory.hosts.pairing import Project
from consolidation.scope import dream_home
from consolidation.text.words import digest


def key(memory: Path, setting: str, path: Path) -> str:
    return digest(memory, setting, path)


def of(project: Project) -> list[str]:
    listed = [(setting, path) for setting in LISTS for path in getattr(project, setting)]
    return [key(project.memory, *offer) for offer in (("memory", project.memory), *listed)]


def was_made(offered: set[str], memories: Iterable[Path], setting: str, path: Path) -> bool:
    """Whether the path was offered with any of these memories."""
    return any(key(memory, setting, path) in offered for memory in memories)


def record(config: Path) -> Path:
    return dream_home() / f"init-{digest(config.resolve())}.json"


def read(config: Path) -> set[str]:
    try:
        return set(json.loads(record(config).read_bytes()))
    except (OSError, ValueError, TypeError):
        return set()
