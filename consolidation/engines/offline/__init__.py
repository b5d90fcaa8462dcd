"""The engine that needs no model and sends nothing. It acts only on proof (rule 14).

Start at `engine`, which names the module for each stage: `learning` and `replacements` for learn,
`checking` for check, and `merging` for merge. The English that they know is in `text.wordlists`,
`text.cues` and `text.standing_rules`.
"""
