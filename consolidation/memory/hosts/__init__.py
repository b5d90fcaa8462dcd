"""Find the agents on this machine, and pair their transcripts with their memory."""
