"""Bring a scope up to date with its project's worktrees, agents and notes."""

from consolidation.config import load_config
from consolidation.discovered import keep
from consolidation.scope import Scope


def discover(scope: Scope) -> Scope:
    """The scope with what its project has now. Commands that do not search reuse the result."""
    if not scope.discovers or not scope.config:
        return scope
    from consolidation.memory.hosts.discovery import (
        search,  # Only such a scope pays for the readers.
    )
    from consolidation.memory.hosts.sightings import sightings

    found = search(scope, load_config(scope.config), sightings())
    keep(scope, found)
    return found.added_to(scope)
