from consolidation.store.claims import add_skipped as add  # noqa: F401  # MOVED
from consolidation.store.claims import take_skipped as take  # noqa: F401  # MOVED
