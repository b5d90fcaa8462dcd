from consolidation.text.links import *  # noqa: F403  # MOVED
