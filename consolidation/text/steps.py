from consolidation.text.markdown import *  # noqa: F403  # MOVED
