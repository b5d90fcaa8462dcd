"""The check stage: judge claims against the evidence, and propose corrections.

`stage.py` has its steps in order, and `corrections.py` turns verified findings into changes.
"""
