from consolidation.engines.offline.checking.project import *  # noqa: F403  # MOVED
