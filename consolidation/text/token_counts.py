"""Estimate how many tokens a model would count in a text."""

import math

CHARACTERS_PER_TOKEN = 2.5
"""In a request, which holds much code and JSON."""


def estimate_tokens(text: str) -> int:
    """Estimate the tokens of notes, for a budget: one for each 3.5 bytes, which errs high."""
    return math.ceil(len(text.encode("utf-8", "replace")) / 3.5)


def request_tokens(text: str) -> int:
    """Estimate the tokens of a request, with one for each character that is not ASCII."""
    plain = len(text.encode("ascii", "ignore"))
    return math.ceil(plain / CHARACTERS_PER_TOKEN) + len(text) - plain


def most_tokens(text: str) -> int:
    """Return a count that even dense code stays below, with room for the server's own framing."""
    return len(text.encode("utf-8", "replace")) // 2 + 300
