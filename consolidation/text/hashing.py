"""The normal form and the hash behind claim keys and other stored keys.

Users' stores hold what these return, so neither may change by a byte.
"""

import hashlib

PLAIN_PUNCTUATION = str.maketrans("‘’“”–—", "''\"\"--")


def normal(text: str) -> str:
    """Return the text in lower case, with single spaces and plain quotation marks and dashes."""
    plain = text if text.isascii() else text.translate(PLAIN_PUNCTUATION)
    return " ".join(plain.casefold().split())


def digest(*parts: object) -> str:
    """Return a short, stable hash of the parts."""
    joined = "\0".join(map(str, parts))
    return hashlib.sha256(joined.encode("utf-8", "backslashreplace")).hexdigest()[:20]
