from consolidation.api.views.cards import in_context  # noqa: F401  # MOVED
