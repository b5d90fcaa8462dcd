from consolidation.transcripts.recording.history import LineId as Line  # noqa: F401  # MOVED
from consolidation.transcripts.recording.history import SavedHistory as History  # noqa: F401  # MOVED
