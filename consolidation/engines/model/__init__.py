"""The engine that asks a model.

Start at `engine.py`, which hands each question to its module: `learn.py`, `ahead.py`, `check.py`,
`merge.py`, `facts.py` or `titles.py`. Each packs its work into prompts, has `runner.py` ask them,
and reads the answers. `events.py`, `notes.py` and `checkout.py` decide how those three are shown.
Nothing is verified here, since the stages do that (rule 1).
"""
