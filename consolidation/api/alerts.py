from consolidation.api.agent.pending import alerts  # noqa: F401  # MOVED
