from consolidation.memory.parsing import BLOCK_END  # noqa: F401, I001  # MOVED
from consolidation.memory.parsing import BLOCK_START  # noqa: F401  # MOVED
from consolidation.memory.parsing import PAGE_MARK  # noqa: F401  # MOVED
from consolidation.memory.parsing import is_ignored  # noqa: F401  # MOVED
from consolidation.memory.parsing import marked_block  # noqa: F401  # MOVED
