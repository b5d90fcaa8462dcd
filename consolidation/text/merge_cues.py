from consolidation.text.cues import *  # noqa: F403  # MOVED
