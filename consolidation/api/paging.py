from consolidation.api.views.paging import (
    Paged,  # noqa: F401  # MOVED
    page_of,  # noqa: F401  # MOVED
)
