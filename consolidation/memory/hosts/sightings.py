from consolidation.memory.hosts.agents import FOLDER_VARIABLES  # noqa: F401  # MOVED
from consolidation.memory.hosts.agents import agent_folders as host_folders  # noqa: F401  # MOVED
from consolidation.memory.hosts.sessions import find_sessions as sightings  # noqa: F401  # MOVED
