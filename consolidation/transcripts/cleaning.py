"""Make drafts fit to store: no secrets, nothing forgotten, and a bounded length."""

import re
from collections.abc import Sequence
from functools import cache

from consolidation.transcripts import limits
from consolidation.transcripts.erasure import TextFilter
from consolidation.transcripts.events import EventKind
from consolidation.transcripts.log import Draft
from consolidation.transcripts.redaction import redact

CALL_CHARACTERS = 300
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def clean(drafts: Sequence[Draft], patterns: Sequence[str], forget: TextFilter) -> None:
    """Clean in place. Texts are cut last, since half a secret would not be recognised."""

    @cache
    def cleaned(text: str) -> str:
        return forget(redact(text, patterns)) if text else text

    for draft in drafts:
        text = draft.text
        if draft.kind is EventKind.RESULT and "\x1b" in text:
            text = _COLOURS.sub("", text)
        draft.text = _shortened(cleaned(text))
        draft.call = cleaned(draft.call)[:CALL_CHARACTERS]
        draft.cwd, draft.branch = cleaned(draft.cwd), cleaned(draft.branch)
        draft.tool, draft.memory_path = cleaned(draft.tool), cleaned(draft.memory_path)


def _shortened(text: str) -> str:
    if len(text) <= limits.EVENT_CHARACTERS:
        return text
    half = limits.EVENT_CHARACTERS // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
