"""Promote: fit the injected list, which every session loads, to its budget.

Start at `stage.py`. `ranking` scores the notes, and `selection` gathers the lines that could be in
the list and chooses among them. `injected_list` and `index_file` describe the list as it stands,
and `lines` writes the lines that are ours.
"""
