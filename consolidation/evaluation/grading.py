from consolidation.evaluation.arms import *  # noqa: F403  # MOVED
