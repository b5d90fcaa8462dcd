from consolidation.transcripts.sources.memory_paths import *  # noqa: F403  # MOVED
