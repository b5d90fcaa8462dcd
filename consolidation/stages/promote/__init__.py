"""Promote: fit the injected list, which every session loads, to its budget.

Start at `stage.py`. `candidates` gathers the lines that could be in the list, `ranking` scores
their notes, and `selection` chooses among them. `injected_list` and `index_file` describe the list
as it stands, and `lines` writes the lines that are ours.
"""
