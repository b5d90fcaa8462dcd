from consolidation.store.changes import decided as decided  # noqa: F401  # MOVED
from consolidation.store.changes import pending as pending  # noqa: F401  # MOVED
from consolidation.store.changes import status_counts as status_counts  # noqa: F401  # MOVED
from consolidation.store.events import last_position as last_position  # noqa: F401  # MOVED
