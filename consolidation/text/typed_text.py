from consolidation.text.pasted import *  # noqa: F403  # MOVED
