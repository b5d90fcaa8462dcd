from consolidation.store.claims import add_heirs as add_heirs  # MOVED
from consolidation.store.verdicts import compared as compared  # MOVED
from consolidation.store.verdicts import keep_apart as keep_apart  # MOVED
from consolidation.store.verdicts import kept_apart as kept_apart  # MOVED
from consolidation.store.verdicts import set_compared as set_compared  # MOVED
