from consolidation.llm.sending import *  # noqa: F403  # MOVED
