from consolidation.text.sentences import *  # noqa: F403  # MOVED
