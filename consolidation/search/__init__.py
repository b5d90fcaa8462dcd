"""Search of a scope's events and notes, by keyword and by meaning.

Start with `events` and `notes`, which are the two searches. `indexes` scores keywords,
`embeddings` gives vectors, and `ranking` combines them for events. What is kept on disk lies in the
scope's cache folder, which `forget` deletes whole, and is rebuilt when it is missing or damaged.
"""
