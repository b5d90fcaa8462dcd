from consolidation.store.moves import *  # noqa: F403  # MOVED
