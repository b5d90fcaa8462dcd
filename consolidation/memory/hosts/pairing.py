from consolidation.memory.hosts.projects import FoundProject as Project  # noqa: F401  # MOVED
from consolidation.memory.hosts.projects import LeftOut  # noqa: F401  # MOVED
from consolidation.memory.hosts.projects import pair_projects as pair  # noqa: F401  # MOVED
