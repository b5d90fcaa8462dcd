"""Tell what the user typed in a turn from what they pasted, and what is too private to keep."""

import re
from collections.abc import Iterator

from consolidation.text.sentences import sentences

LONGEST_TYPED = 1500
"""A turn of more characters is a template or a paste."""
_DOCUMENT = re.compile(r"^(?:#+ \w|Subject:|Dear \w|diff --git)", re.MULTILINE)
_INTRODUCES_A_PASTE = re.compile(
    r"\b(?:says?|said|wrote|writes|reads|pasted?|forwarded|quote|translate|proofread|rewrite"
    r"|summari[sz]e|here['’]?s|here is|here are|the following)\b[^\n]*:(?:\s|$)",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"```.*?(?:```|\Z)|<(\w[\w-]*)[^>]*>.*?</\1>|\"[^\"]{30,}\"|“[^”]{30,}”", re.S)
_NOT_TYPED = re.compile(r"^(?:\s*[>#|$]|\s*//|\s{4}|\t|[+@]|(?:From|Subject|To):).*", re.MULTILINE)
_SENSITIVE = re.compile(
    r"\[(?:redacted|forgotten)|\d{3}[ -]\d{2,4}[ -]\d{4}|\d{9}|\b(?:password|passcode|pin|token)"
    r" (?:is|[\w-]*\d)|\bmy (?:[\w'’]+ )?(?:salary|debts?|divorce|religion|therap\w+|medicat\w+"
    r"|diagnos\w+|illness|disease|condition|visa|bank|passport|ssn|social security|home address)"
    r"|\b(?:diagnosed|pregnan\w+|cancer|diabet\w+|hiv|depress\w+|anxiety|bipolar|adhd|autis\w+"
    r"|chemo\w*|dialysis|rehab|psychiatr\w+|miscarriage|bankrupt\w*|gay|lesbian|transgender)\b",
    re.IGNORECASE,
)


def typed_sentences(turn: str) -> Iterator[str]:
    """Yield the sentences of a turn, without quotations, code and pasted text.

    A short paste with no mark of quotation reads as the user's own words.
    """
    if len(turn) > LONGEST_TYPED or _DOCUMENT.search(turn):
        return
    if introduced := _INTRODUCES_A_PASTE.search(turn):
        turn = turn[: introduced.start()]
    with_gaps = _NOT_TYPED.sub("\0", _QUOTED.sub("\0", turn))
    for piece in re.split(r"\0|\n(?=\s*(?:[-*\n]|\d+[.)]))", with_gaps):
        yield from (piece[start:end] for start, end in sentences(piece))


def is_sensitive(text: str) -> bool:
    """Whether it touches on health, money, identity or a secret, as far as cue words can tell."""
    return bool(_SENSITIVE.search(text))
