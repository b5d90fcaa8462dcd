from consolidation.transcripts.discovery import printable as printable  # MOVED
