from consolidation.store.bookmarks import *  # noqa: F403  # MOVED
