"""The data behind the review page and Prefect's review form. Nothing here changes a note.

Start with `cards.py`, which gives each change with all that a reviewer needs to decide on it.
"""
