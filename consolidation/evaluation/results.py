from consolidation.evaluation.scoring import *  # noqa: F403  # MOVED
