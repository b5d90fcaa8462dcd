from consolidation.memory.hosts.instructions import instruction_files, with_imports  # noqa: F401  # MOVED
