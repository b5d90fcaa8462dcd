from consolidation.llm.providers import *  # noqa: F403  # MOVED
