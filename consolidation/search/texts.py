from consolidation.search.notes import own_words as own_words  # noqa: F401  # MOVED
from consolidation.search.notes import to_embed as to_embed  # noqa: F401  # MOVED
