"""Limits on the size of a transcript and its parts. Each is well above real use."""

MB = 1 << 20

RECORD_BYTES = 64 * MB
"""One line, or one conversation of an export."""
RECORD_VALUES = 4_000_000
"""The values in one record, which decide the memory that it takes once parsed."""
NESTING = 200
"""Levels of lists and objects that are always read."""
UNPACKED_BYTES = 8192 * MB
UNPACKED_RATIO = 500
"""A packed file may grow this many times, once it has passed `RECORD_BYTES`."""
EVENT_CHARACTERS = 1_000_000
"""Of a longer text, the start and the end are kept."""
CALL_CHARACTERS = 300
"""How much of a call's text is kept with its result."""
PROBLEMS_PER_FILE = 20


class BadInputError(Exception):
    """A file or record cannot be read. The message gives the cause and the remedy."""
