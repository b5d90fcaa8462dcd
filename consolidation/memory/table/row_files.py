from consolidation.memory.table.mirror import row_file  # noqa: F401, I001  # MOVED
from consolidation.memory.table.mirror import row_text  # noqa: F401  # MOVED
