from consolidation.engines.masked_texts import *  # noqa: F403  # MOVED
