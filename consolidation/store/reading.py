from consolidation.store.events import session_events as recent_events  # noqa: F401  # MOVED
from consolidation.store.events import whole_sessions as whole_sessions  # MOVED
