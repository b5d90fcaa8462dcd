"""Find secrets, and replace them before text is stored, indexed, sent or shown."""

import re
from collections.abc import Sequence

MASK = "[redacted]"
_KEY = r"\b(?:sk-[\w-]{20,}|gh[pousr]_\w{30,}|AKIA[A-Z0-9]{16})"


def redact(text: str, patterns: Sequence[str] = ()) -> str:
    """The text with each secret masked. `patterns` are the scope's `redact` option."""
    for pattern in (_KEY, *patterns):
        text = re.sub(pattern, MASK, text)
    return text
