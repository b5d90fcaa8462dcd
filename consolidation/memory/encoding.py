"""Hash a note file's bytes, and read them as text."""

import hashlib

from consolidation.text.decoding import Decoded, to_text


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_text(data: bytes) -> str:
    """Return the text with plain line ends, and a replacement for each byte that is not valid.

    This is for reading only. An edit starts from `text.decoding.decode`, which loses no byte.
    """
    return Decoded(to_text(data, "replace")).text
