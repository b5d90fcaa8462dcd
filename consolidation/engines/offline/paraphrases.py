from consolidation.engines.offline.agreement import *  # noqa: F403  # MOVED
