"""The limits beyond which a memory's files are not read. Each is well above real use."""

from consolidation.memory.notes import Document

FILE_BYTES = 2_000_000
FILE_LINES = 20_000
CLAIM_CHARACTERS = 20_000
NOTES = 50_000
"""The most notes in one scope."""


class TooLargeError(Exception):
    """A file is over a limit. The message says which, and what to do."""


def check_size(size: int) -> None:
    if size > FILE_BYTES:
        raise TooLargeError(f"A note file may have {FILE_BYTES:,} bytes. Split or move it.")


def check_lines(data: bytes) -> None:
    if max(data.count(b"\n"), data.count(b"\r")) > FILE_LINES:
        raise TooLargeError(f"A note file may have {FILE_LINES:,} lines. Split or move it.")


def check_claims(document: Document) -> None:
    for claim in (claim for note in document.notes for claim in note.claims):
        if len(claim.text) > CLAIM_CHARACTERS:
            line = document.text.count("\n", 0, claim.start) + 1
            raise TooLargeError(
                f"Line {line} starts a sentence or row of more than {CLAIM_CHARACTERS:,} "
                "characters, so the file is not read. Shorten it, or move it to another file."
            )
