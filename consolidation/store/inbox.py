from consolidation.store.changes import decided as decided  # MOVED
from consolidation.store.changes import pending as pending  # MOVED
from consolidation.store.changes import status_counts as status_counts  # MOVED
from consolidation.store.events import last_position as last_position  # MOVED
