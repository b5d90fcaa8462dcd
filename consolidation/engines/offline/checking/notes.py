from consolidation.engines.offline.checking.check import *  # noqa: F403  # MOVED
