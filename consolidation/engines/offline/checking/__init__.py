"""Check offline: report what git, a command or a plain statement proves (rule 14).

`check` draws on three sources. `project` holds claims against the checkout. `sessions` follows
them through the transcripts, with `plain`, `contradictions` and `commands`, and keeps what it finds
in a `history` of each. `check` itself finds what the notes alone show.
"""
