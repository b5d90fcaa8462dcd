from consolidation.config.offers import *  # noqa: F403  # MOVED
