from consolidation.stages.check.corrections import *  # noqa: F403  # MOVED
