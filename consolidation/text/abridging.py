from consolidation.text.shortening import *  # noqa: F403  # MOVED
