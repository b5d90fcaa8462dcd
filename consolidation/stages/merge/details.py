from consolidation.stages.merge.groups import *  # noqa: F403  # MOVED
