from consolidation.store.events import worked_after as worked_after  # MOVED
from consolidation.store.learning import INDEXER as INDEX  # noqa: F401  # MOVED
from consolidation.store.learning import add_asked as add_asked  # MOVED
from consolidation.store.learning import add_occurrences as add  # noqa: F401  # MOVED
from consolidation.store.learning import drop_expired_occurrences as drop_aged_out  # noqa: F401  # MOVED
from consolidation.store.learning import occurrence_candidates as candidates  # noqa: F401  # MOVED
from consolidation.store.learning import occurrence_mark as mark  # noqa: F401  # MOVED
from consolidation.store.learning import recurring as recurring  # MOVED
from consolidation.store.learning import set_occurrence_mark as set_mark  # noqa: F401  # MOVED
