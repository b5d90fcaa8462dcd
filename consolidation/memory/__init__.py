"""A scope's notes and claims, read from Markdown files.

Start with `notes.py` for the records, and `folder.py`, whose `load_memory` reads them. `parsing.py`
reads one file. `hosts/` knows where each agent keeps its files, and `table/` mirrors notes that are
rows of a database table. Only `changes/` edits a memory.
"""

from consolidation.memory.folder import load_memory
from consolidation.memory.snapshot import Memory

__all__ = ["Memory", "load_memory"]
