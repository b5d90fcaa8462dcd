from consolidation.changes.scrubbing import erase_saved_rows  # noqa: F401  # MOVED
