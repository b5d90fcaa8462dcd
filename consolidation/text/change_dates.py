from consolidation.text.implied_dates import *  # noqa: F403  # MOVED
