from consolidation.api.editing.summaries import reword_summary  # noqa: F401  # MOVED
