from consolidation.transcripts.recording.history import *  # noqa: F403  # MOVED
