from consolidation.verify.verdicts import *  # noqa: F403  # MOVED
