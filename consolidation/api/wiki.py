from consolidation.api.notes import (
    PageView,  # noqa: F401  # MOVED
    pages,  # noqa: F401  # MOVED
)
