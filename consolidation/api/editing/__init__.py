"""Edits that a person types during review.

Start with `edits.py`, which applies them. `editable.py` chooses the texts that are offered, and
`summaries.py` keeps a note's description and index lines in step with the edit.
"""
