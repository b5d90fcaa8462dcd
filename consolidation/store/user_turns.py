from consolidation.store.events import user_turns as user_turns  # MOVED
from consolidation.store.learning import MOST_PREFERENCE_EVENTS as NEWEST  # noqa: F401  # MOVED
from consolidation.store.learning import add_preferences as add  # noqa: F401  # MOVED
from consolidation.store.learning import preference_events as events_with  # noqa: F401  # MOVED
