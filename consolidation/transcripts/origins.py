from consolidation.transcripts.reader import Origin as Origin  # MOVED
from consolidation.transcripts.reader import database_directories as database_directories  # MOVED
from consolidation.transcripts.reader import origin_of as origin_of  # MOVED
