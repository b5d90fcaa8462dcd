"""The engine that asks a model. Start at `engine.py`.

Work is packed into prompts, which `runner.py` asks. `events.py`, `notes.py` and `checkout.py`
decide how those three are shown. Nothing is verified here, since the stages do that (rule 1).
"""
