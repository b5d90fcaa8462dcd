from consolidation.changes.plan import Preview  # noqa: F401  # MOVED
