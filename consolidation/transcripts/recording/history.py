from consolidation.transcripts.recordings import LineId as LineId  # MOVED
from consolidation.transcripts.recordings import SavedHistory as SavedHistory  # MOVED
