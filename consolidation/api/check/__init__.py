"""`dream check`: a repository's instruction files against its code, with no set-up.

Start at `run.check`. It loads `model` and `fixing` only when asked to, so that it starts quickly.
"""
