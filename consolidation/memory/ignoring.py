"""The comments by which a note's owner keeps a line, or a file, from being checked."""

import re

from consolidation.memory.notes import Claim

_LINE = re.compile(r"(?:<!--|#|//) ?dream:ignore(?![\w-])")
_FILE = re.compile(r"^<!-- ?dream:ignore-file\b", re.MULTILINE)


def is_ignored(claim: Claim, text: str) -> bool:
    """Whether `dream:ignore` stands on the claim's line, or alone on the line above.

    `text` is the claim's file.
    """
    if "dream:ignore" not in text:
        return False
    start = text.rfind("\n", 0, claim.start) + 1
    own = text[start : text.find("\n", claim.end) + 1 or None]
    above = text[:start].rstrip("\n").rpartition("\n")[2].lstrip()
    return bool(_LINE.search(own) or _LINE.match(above) or _FILE.search(text))
