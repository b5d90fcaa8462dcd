from consolidation.changes.model import citation as place_of  # noqa: F401  # MOVED
