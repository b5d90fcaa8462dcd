from consolidation.transcripts.recording.turns import ChatTurn as Turn  # noqa: F401  # MOVED
from consolidation.transcripts.recording.turns import turns_of as turns_of  # MOVED
