from consolidation.config.discovered import as_written  # noqa: F401  # MOVED
