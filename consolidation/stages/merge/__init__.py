"""Merge: join notes that say the same thing.

Start at `stage.py`. `candidates` nominates pairs, `groups` puts them to the engine and verifies its
wording, and `edits` writes the result, with `backlinks` to keep every link alive.
"""
