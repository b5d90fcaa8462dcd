from consolidation.store.events import around as around  # MOVED
from consolidation.store.events import count_searchable as count_searchable  # MOVED
from consolidation.store.events import events_by_id as scattered_events  # noqa: F401  # MOVED
from consolidation.store.events import searchable_after as searchable_after  # MOVED
from consolidation.store.events import unsearchable_spans as unsearchable_spans  # MOVED
