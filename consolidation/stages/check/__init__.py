"""The check stage: judge claims against the evidence, and propose corrections.

`stage.py` has its steps in order. `due` picks the claims, and `dating` says when each was made.
`corrections` turns verified findings into changes, with the help of `copies` and `summaries`.
"""
