from consolidation.llm.prices import *  # noqa: F403  # MOVED
