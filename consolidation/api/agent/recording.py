from consolidation.api.agent.recorder import Recording  # noqa: F401  # MOVED
