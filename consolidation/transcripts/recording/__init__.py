"""Work out which messages given to a `Recorder` are new.

`turns.py` brings messages into one shape, and `history.py` compares them with the saved recording.
"""
