from consolidation.store.erasing import *  # noqa: F403  # MOVED
