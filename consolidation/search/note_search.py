from consolidation.search.notes import MemoryMatch as Passage  # noqa: F401  # MOVED
from consolidation.search.notes import MemorySearch as NoteIndexSearch  # noqa: F401  # MOVED
