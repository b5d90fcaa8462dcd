from consolidation.store.events import *  # noqa: F403  # MOVED
