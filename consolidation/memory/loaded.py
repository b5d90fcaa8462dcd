from consolidation.memory.hosts.instructions import with_loaded  # noqa: F401  # MOVED
