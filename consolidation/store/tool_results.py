from consolidation.store.events import external_tools as external_tools  # MOVED
