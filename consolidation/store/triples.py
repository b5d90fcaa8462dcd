from consolidation.store.answers import Spans as Spans  # MOVED
from consolidation.store.answers import add_checked_pairs as add_checked_pairs  # MOVED
from consolidation.store.answers import add_triples as add  # noqa: F401  # MOVED
from consolidation.store.answers import checked_pairs as checked_pairs  # MOVED
from consolidation.store.answers import keep_only_triples as keep_only  # noqa: F401  # MOVED
from consolidation.store.answers import triples as spans  # noqa: F401  # MOVED
