from consolidation.evaluation.scenario import *  # noqa: F403  # MOVED
