from consolidation.memory.marks import is_ignored  # noqa: F401  # MOVED
