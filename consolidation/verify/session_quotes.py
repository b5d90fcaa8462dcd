from consolidation.verify.quotes import *  # noqa: F403  # MOVED
