"""Make drafts fit to store: no secrets, nothing forgotten, and a bounded length."""

import re
from collections.abc import Sequence

from consolidation.transcripts import limits
from consolidation.transcripts.erasure import TextFilter
from consolidation.transcripts.events import EventKind
from consolidation.transcripts.log import Draft
from consolidation.transcripts.redaction import redact_all

CALL_CHARACTERS = 300
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def clean(drafts: Sequence[Draft], patterns: Sequence[str], forget: TextFilter) -> None:
    """Clean in place. Texts are cut last, since half a secret would not be recognised."""
    texts = set()
    for d in drafts:
        if d.kind is EventKind.RESULT and "\x1b" in d.text:
            d.text = _COLOURS.sub("", d.text)
        texts.update((d.text, d.call, d.cwd, d.branch, d.tool, d.memory_path))
    distinct = list(texts)
    redacted = redact_all(distinct, patterns)
    cleaned = dict(zip(distinct, map(forget, redacted) if forget else redacted, strict=True))
    for d in drafts:
        d.text, d.call = _shortened(cleaned[d.text]), cleaned[d.call][:CALL_CHARACTERS]
        d.cwd, d.branch = cleaned[d.cwd], cleaned[d.branch]
        d.tool, d.memory_path = cleaned[d.tool], cleaned[d.memory_path]


def _shortened(text: str) -> str:
    if len(text) <= limits.EVENT_CHARACTERS:
        return text
    half = limits.EVENT_CHARACTERS // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
