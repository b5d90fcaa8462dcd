"""The HTML comments by which we, a note's owner or a host mark part of a file."""

import re

from consolidation.memory.notes import Claim

PAGE_MARK = "<!-- dream:page"
"""Every wiki page holds this. A file that does is never read as a note."""
BLOCK_START, BLOCK_END = "<!-- dream:begin -->", "<!-- dream:end -->"
"""Our list in an instruction file lies between these lines."""

_BLOCK = re.compile(rf"^{BLOCK_START}[ \t]*$.*?^{BLOCK_END}[ \t]*$", re.DOTALL | re.MULTILINE)
_IGNORE_LINE = re.compile(r"(?:<!--|#|//) ?dream:ignore(?![\w-])")
_IGNORE_FILE = re.compile(r"^<!-- ?dream:ignore-file\b", re.MULTILINE)
_SCRATCH_BLOCK = re.compile(
    r"^<!-- (openclaw:dreaming:[\w-]+):start -->[ \t]*$"
    r"(?:(?:(?!^<!-- \1:start).)*?^<!-- \1:end -->|.*?(?=^##? |\Z))",
    re.DOTALL | re.MULTILINE,
)


def marked_block(text: str) -> tuple[int, int] | None:
    """Return the span of our list in an instruction file, with its two marker lines."""
    marked = _BLOCK.search(text) if BLOCK_START in text else None
    return marked.span() if marked else None


def scratch_spans(text: str) -> list[tuple[int, int]]:
    """Return the spans of OpenClaw's scratch blocks. An unclosed one ends at a heading."""
    found = _SCRATCH_BLOCK.finditer(text) if "openclaw:dreaming" in text else ()
    return [block.span() for block in found]


def is_ignored(claim: Claim, text: str) -> bool:
    """Whether `dream:ignore` covers the claim. `text` is that of the claim's file.

    The comment stands on the claim's line or alone above it, or covers the whole file.
    """
    if "dream:ignore" not in text:
        return False
    start = text.rfind("\n", 0, claim.start) + 1
    own = text[start : text.find("\n", claim.end) + 1 or None]
    above = text[:start].rstrip("\n").rpartition("\n")[2].lstrip()
    return bool(_IGNORE_LINE.search(own) or _IGNORE_LINE.match(above) or _IGNORE_FILE.search(text))
