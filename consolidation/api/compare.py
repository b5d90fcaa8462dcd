from consolidation.api.evaluate import (
    BUDGET,  # noqa: F401  # MOVED
    compare,  # noqa: F401  # MOVED
    compare_on,  # noqa: F401  # MOVED
)
