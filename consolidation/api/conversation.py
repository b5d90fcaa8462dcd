from consolidation.api.views.conversation import in_context  # noqa: F401  # MOVED
from consolidation.api.views.conversation import session_around as stretch  # noqa: F401  # MOVED
