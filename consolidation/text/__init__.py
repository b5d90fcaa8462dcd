"""The only place that takes text apart. It imports nothing else of ours.

Start with `tokens` and `sentences`, on which the rest builds. `values` finds the details in a text,
with the help of `numbers`, `dates` and `clock_times`. The English word lists are in `wordlists`.
"""
