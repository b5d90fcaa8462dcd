from consolidation.config.discovery import *  # noqa: F403  # MOVED
