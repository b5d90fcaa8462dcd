from consolidation.text.tokens import *  # noqa: F403  # MOVED
