from consolidation.api.editing.summaries import SummaryError  # noqa: F401  # MOVED
