from consolidation.search.notes import own_words as own_words  # MOVED
from consolidation.search.notes import to_embed as to_embed  # MOVED
