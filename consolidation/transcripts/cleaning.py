"""Make drafts fit to store: no secrets, nothing forgotten, and a bounded length."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from operator import attrgetter

from consolidation.transcripts import limits
from consolidation.transcripts.erasure import TextFilter
from consolidation.transcripts.events import EventKind
from consolidation.transcripts.log import Draft
from consolidation.transcripts.redaction import redact_all

CALL_CHARACTERS = 300
_TEXTS = ("text", "call", "cwd", "branch", "tool", "memory_path")
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def redact_drafts(drafts: Sequence[Draft], patterns: Sequence[str]) -> None:
    for draft in drafts:
        if draft.kind is EventKind.RESULT and "\x1b" in draft.text:
            draft.text = _COLOURS.sub("", draft.text)
    _rewrite(drafts, lambda texts: redact_all(texts, patterns))


def finish_drafts(drafts: Sequence[Draft], forget: TextFilter) -> None:
    """Texts are cut last, since half of a secret or of a forgotten text would not be found."""
    if forget:
        _rewrite(drafts, lambda texts: [forget(text) for text in texts])
        masked, paths = cache(forget.session_id), cache(forget)
        for draft in drafts:
            draft.session, draft.path = masked(draft.session), paths(draft.path)
    for draft in drafts:
        draft.text, draft.call = _shortened(draft.text), draft.call[:CALL_CHARACTERS]


def _rewrite(drafts: Sequence[Draft], change: Callable[[list[str]], list[str]]) -> None:
    """Apply a change to every text of the drafts, once for each distinct one."""
    fields = attrgetter(*_TEXTS)
    texts = list(set(chain.from_iterable(map(fields, drafts))))
    changed = {old: new for old, new in zip(texts, change(texts), strict=True) if new != old}
    for draft in drafts:
        if not changed.keys().isdisjoint(fields(draft)):
            for name, text in zip(_TEXTS, fields(draft), strict=True):
                setattr(draft, name, changed.get(text, text))


def _shortened(text: str) -> str:
    if len(text) <= limits.EVENT_CHARACTERS:
        return text
    half = limits.EVENT_CHARACTERS // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
