from consolidation.web.figures import (
    MOST_PAGES,  # noqa: F401  # MOVED
    graph,  # noqa: F401  # MOVED
)
