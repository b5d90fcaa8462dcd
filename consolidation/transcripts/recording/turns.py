from consolidation.transcripts.recordings import ChatTurn as ChatTurn  # MOVED
from consolidation.transcripts.recordings import turns_of as turns_of  # MOVED
