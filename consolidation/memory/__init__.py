"""Notes and claims in Markdown, and each host's layout."""

from consolidation.memory.folder import Memory, load_memory

__all__ = ["Memory", "load_memory"]
