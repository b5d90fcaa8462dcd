"""Check offline: report what git, a command or a plain statement proves (rule 14).

`check` draws on three sources. `project` holds claims against the checkout. `sessions` follows
them through the transcripts, with `plain`, `commands` and `contradictions`. `notes` finds what the
notes show by themselves.
"""
