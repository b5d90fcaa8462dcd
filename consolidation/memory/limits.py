from consolidation.memory.folder import FILE_BYTES  # noqa: F401  # MOVED
