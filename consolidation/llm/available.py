from consolidation.llm.health import *  # noqa: F403  # MOVED
