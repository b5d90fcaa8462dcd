from consolidation.memory.folder import all_files  # noqa: F401, I001  # MOVED
from consolidation.memory.folder import fingerprint  # noqa: F401  # MOVED
from consolidation.memory.folder import version  # noqa: F401  # MOVED
