from consolidation.text.dates import *  # noqa: F403  # MOVED
