from consolidation.api.notes import export  # noqa: F401  # MOVED
