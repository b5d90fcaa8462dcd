"""The limits beyond which a memory's files are not read. Each is well above real use."""

from consolidation.memory.notes import Document

FILE_BYTES = 2_000_000
FILE_LINES = 20_000
CLAIM_CHARACTERS = 20_000
NOTES = 50_000
"""The most notes in one scope."""


def long_claim(document: Document) -> str:
    """Return a message for the user if the file has a claim that is too long."""
    for claim in (claim for note in document.notes for claim in note.claims):
        if len(claim.text) > CLAIM_CHARACTERS:
            line = document.text.count("\n", 0, claim.start) + 1
            return (
                f"Line {line} starts a sentence or row of more than {CLAIM_CHARACTERS:,} "
                "characters, so the file is not read. Shorten it, or move it to another file."
            )
    return ""
