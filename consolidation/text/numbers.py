from consolidation.text.values import *  # noqa: F403  # MOVED
