from consolidation.text.phrases import *  # noqa: F403  # MOVED
