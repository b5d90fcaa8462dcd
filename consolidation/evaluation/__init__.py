"""Score an engine on labelled data. `api/evaluate.py` runs the nights.

`scenario.py` loads the data, and `layout.py` writes it out as real files. `scoring.py` scores a
scenario, and `arms.py` compares kinds of memory on a question set.
"""
