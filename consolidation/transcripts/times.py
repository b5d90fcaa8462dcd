from consolidation.transcripts.values import microseconds as microseconds  # MOVED
