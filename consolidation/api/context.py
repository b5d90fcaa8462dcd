from consolidation.api.agent.context import (
    Context,  # noqa: F401  # MOVED
    context,  # noqa: F401  # MOVED
)
