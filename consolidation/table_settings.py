from consolidation.options import NotesTable  # noqa: F401  # MOVED
