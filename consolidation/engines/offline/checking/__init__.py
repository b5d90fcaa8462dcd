"""Check offline: report what git, a command or a plain statement proves (rule 14).

`check` draws on three sources. `project` holds claims against the checkout. `sessions` follows
them through the transcripts, with `plain` and `contradictions`. `check` itself finds what the
notes alone show.
"""
