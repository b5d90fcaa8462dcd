from consolidation.engines.offline.checking.sessions import *  # noqa: F403  # MOVED
