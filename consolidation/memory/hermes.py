from consolidation.memory.hosts.hermes import *  # noqa: F403  # MOVED
