"""The work of a night.

Start with `pipeline.py`, which lists the stages in order. Each has a module or package of its name.
`night.py` runs them on one scope, and `applying.py` applies the changes that need no review.
"""
