"""Bring a scope up to date with its project's worktrees, agents and notes."""

from consolidation.config import discovered, load_config
from consolidation.scope import Scope


def discover(scope: Scope) -> Scope:
    """Return the scope with what its project has now. Other commands reuse the result."""
    if not scope.discovers or not scope.config:
        return scope
    # The transcript readers are slow to import.
    from consolidation.config.discovery import search
    from consolidation.memory.hosts.sessions import find_sessions

    found = search(scope, load_config(scope.config), find_sessions())
    discovered.save(scope, found)
    return found.added_to(scope)
