from consolidation.config.editing import *  # noqa: F403  # MOVED
