from consolidation.verify.relevance import *  # noqa: F403  # MOVED
