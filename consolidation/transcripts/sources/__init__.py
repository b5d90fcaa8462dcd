"""Decide who said each text, and so whether it is evidence (rule 2).

`markup.py` does this for prompts and `calls.py` for the results of tools. The other modules answer
the questions that `calls.py` asks about a call.
"""
