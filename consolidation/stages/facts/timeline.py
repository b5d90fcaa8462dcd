from consolidation.stages.wiki.facts import *  # noqa: F403  # MOVED
