"""Read agents' transcripts into events, each labelled with who said it.

Start with `events.py`, the model that the rest of the program sees. A file reaches it this way:

1. `discovery.py` lists the files, and a `Bookmark` says how far each was read.
2. `reader.py` unpacks a file and splits it into records.
3. A module of `formats/` or `databases/` adds each record's content to an `EventLog` (`log.py`).
4. The log asks `sources/` who said it, and collects the events in an `EventBatch` (`batch.py`).
5. `redaction/` masks secrets, and `erasure.py` masks what the user asked to forget.

`stages/ingest.py` runs these steps and stores the batches. To add a format, read
`formats/__init__.py`. `recordings.py` serves the `Recorder`, which writes transcripts of our own.
"""
