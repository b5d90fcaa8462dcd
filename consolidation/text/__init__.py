"""The only place that takes text apart. It imports nothing else of ours.

Start with `tokens` and `sentences`, on which the rest builds. `values` and `dates` find the details
in a text. English word lists are in `wordlists`, and patterns for turns of phrase in `cues`.
"""
