from consolidation.stages.report import *  # noqa: F403  # MOVED
