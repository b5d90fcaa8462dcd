from consolidation.api.agent.live_memory import LiveMemory  # noqa: F401  # MOVED
