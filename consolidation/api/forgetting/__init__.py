"""Erase a text, a session, a note or a whole scope for good (rule 13).

`plan.py` works out what will go, and `erasure.py` carries that plan out. `journal.py` keeps the
plan on disk meanwhile, so that an interrupted erasure can be finished.
"""
