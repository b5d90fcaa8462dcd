from consolidation.store.claims import add_heirs as add_heirs  # noqa: F401  # MOVED
from consolidation.store.verdicts import compared as compared  # noqa: F401  # MOVED
from consolidation.store.verdicts import keep_apart as keep_apart  # noqa: F401  # MOVED
from consolidation.store.verdicts import kept_apart as kept_apart  # noqa: F401  # MOVED
from consolidation.store.verdicts import set_compared as set_compared  # noqa: F401  # MOVED
