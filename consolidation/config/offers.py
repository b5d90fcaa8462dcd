"""Record each path that `dream init` has written, so that a removed one is not added again."""

import json
from collections.abc import Iterable
from pathlib import Path

from consolidation.config.editing import LISTS
from consolidation.memory.hosts.projects import FoundProject
from consolidation.scope import dream_home
from consolidation.text.hashing import digest


def key(memory: Path, setting: str, path: Path) -> str:
    """Return the hash that records one path under one setting of a scope."""
    return digest(memory, setting, path)


def of(project: FoundProject) -> list[str]:
    listed = [(setting, path) for setting in LISTS for path in getattr(project, setting)]
    return [key(project.memory, *offer) for offer in (("memory", project.memory), *listed)]


def was_made(offered: set[str], memories: Iterable[Path], setting: str, path: Path) -> bool:
    """Whether the path was offered with any of these memories."""
    return any(key(memory, setting, path) in offered for memory in memories)


def record(config: Path) -> Path:
    """Return the file that holds the keys for this `dream.toml`."""
    return dream_home() / f"init-{digest(config.resolve())}.json"


def read(config: Path) -> set[str]:
    try:
        return set(json.loads(record(config).read_bytes()))
    except (OSError, ValueError, TypeError):
        return set()
