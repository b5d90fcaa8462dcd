from consolidation.memory.hosts.instructions import NOTE_SUFFIXES  # noqa: F401  # MOVED
from consolidation.memory.hosts.layout import INDEX, OVERFLOW, Host, Layout, layout_of  # noqa: F401  # MOVED
from consolidation.memory.marks import BLOCK_END, BLOCK_START, PAGE_MARK  # noqa: F401  # MOVED
