"""The change log, and the only writer of memory folders (rule 6).

Start with `model.py`. A stage builds a draft from `edits.py`, and `proposals.py` puts it in the
log. `plan.py` works out the bytes that it would write, and `writer.py` applies or undoes it.
"""
