from consolidation.transcripts.recording.turns import *  # noqa: F403  # MOVED
