"""Score an engine on labelled data. `api/evaluate.py` and `api/compare.py` run the nights.

A scenario (`scenario.py`) is read by `loading.py`, written out as real files by `layout.py`, and
scored by `scoring.py`. A question set (`questions.py`) compares kinds of memory instead, in
`arms.py` and `grading.py`. `results.py` holds what both kinds report.
"""
