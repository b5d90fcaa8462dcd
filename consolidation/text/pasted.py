"""Tell the words that a person typed from mail, quotations and summaries among them."""

import re
from collections.abc import Iterator

from consolidation.text.sentences import sentences

# Mail and quotations

_MAIL = re.compile(
    r"""^[ \t]* (?: [-_=]{2,40}[ ]*(?:forwarded|original)[ ](?:message|e?-?mail)
                 | begin[ ]forwarded[ ]message
                 | (?:on|am|le|el)[ ][^\n]{0,120}\d[^\n]{0,120}(?:wrote|schrieb|écrit|escribió)
                   [^\n:]{0,80}:[ \t]*\r?$
                 | \**(?:from|to|subject|date|sent):[^\n]{1,300}\n
                   (?=(?:[^\n]{1,300}\n){0,3}?[ \t]*\**(?:subject|sent):
                     |[ \t]*\**(?:from|to):[^\n]{0,200}@)
                 | \**(?:from|von|de|da|van)[ ]?:[^\n]{0,200}\w@\w )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_INTRODUCTION = re.compile(
    r"""\b(?: (?:this|the|an?|his|her|their)[ ](?:(?!error|commit|log)\w+[ ])?
              (?:e-?mail|mail|message|letter|ticket|issue|comment|reply)[ ]
              (?:from|by|i[ ](?:just[ ])?(?:got|received)|(?:\w+[ ]){1,3}?(?:sent|left|wrote))\b
              [^\n:]{0,80}
            | (?:this|following|here(?:['’]s|[ ]is)[ ](?:the|an?|his|her|their))[ ]
              (?:e-?mail|mail|letter|ticket)
            | (?<!\bI[ ])(?<!\bwe[ ])
              (?:wrote|writes|replied|e-?mailed|forwarded|sent[ ](?:me|us|this))
              (?:[ ](?:me|us|this|back|the[ ]following)){0,2} )
        :(?=[ \t]*\r?\n|[ \t]*["“])
      | :(?=[ \t]*\r?\n\s{0,9}(?:dear|hi|hello)\b[^\n]{0,40},[ \t]*\r?\n)""",
    re.IGNORECASE | re.VERBOSE,
)
_QUOTED_LINES = re.compile(r"(?:^[ \t]{0,3}>(?:[ >][^\n]*)?(?:\n|\Z))+", re.MULTILINE)
_FENCES = {"```": "```", '"""': '"""', "---\n": "\n---", '"': '"', "“": "”"}
_FENCE_BEFORE = re.compile(r'(```|"""|---\n)\w*\s*\Z')
_MOST_PARTS = 20
"""After this many pasted parts, all the rest of the text counts as pasted."""


def split_pasted(text: str) -> Iterator[tuple[str, bool]]:
    """Yield the parts of the text in order, each with whether it was pasted.

    Nothing shows where a mail ends, unless it is fenced or quoted, so it runs to the end.
    """
    for count in range(_MOST_PARTS, -1, -1):
        if not (span := _first_span(text)):
            break
        start, end = span[0], span[1] if count else len(text)
        if own := text[:start].strip():
            yield own, False
        yield text[start:end].strip(), True
        text = text[end:].strip()
    if text:
        yield text, False


def _first_span(text: str) -> tuple[int, int] | None:
    spans = [quoted.span()] if ">" in text and (quoted := _QUOTED_LINES.search(text)) else []
    if mail := _MAIL.search(text):
        fence = _FENCE_BEFORE.search(text, max(mail.start() - 40, 0), mail.start())
        spans.append(_enclosed(text, fence.start() if fence else mail.start()))
    if ":" in text and (introduction := _INTRODUCTION.search(text)):
        spans.append(_enclosed(text, introduction.end()))
    return min((span for span in spans if text[span[0] : span[1]].strip()), default=None)


def _enclosed(text: str, start: int) -> tuple[int, int]:
    """Return the span from `start` to the last mark that closes it, or else to the end."""
    start = len(text) - len(text[start:].lstrip())
    if quoted := _QUOTED_LINES.match(text, start):
        return quoted.span()
    for opening, closing in _FENCES.items():
        if text.startswith(opening, start):
            end = text.rfind(closing, start + len(opening))
            return start, len(text) if end < 0 else end + len(closing)
    return start, len(text)


# The summary that an SDK or an application puts in place of earlier turns

_TALK = r"(?:conversation|chat|discussion|dialogue|session|history|context|messages|turns)"
_TAG = rf"(?:\w+[ _-])*summary|{_TALK}[ _-]history"
_OPENING = re.compile(rf"\s*<({_TAG})(?:\s[^<>]{{0,200}})?>", re.IGNORECASE)
_EARLIER = r"(?:(?:the|our|this|earlier|previous|prior|preceding|older|past)\s+)*"
_HEADING = re.compile(
    rf"""[\s\#*\[(]* (?:for\ context,\ )? (?:(?:here|this|below|the\ following)(?:\ is|'s)\ )?
      (?: (?:an?\ |the\ )? summary\ of\ {_EARLIER} {_TALK} (?:\ {_TALK}|\ earlier|\ to\ date)?
        | {_EARLIER} {_TALK}\ summary
        | (?:{_EARLIER} {_TALK}|summary) (?=\ so\ far) )
      (?:\ so\ far)? [*\ ]* [:\])\n] \s*\S""",
    re.VERBOSE | re.IGNORECASE,
)


def split_summary(text: str) -> tuple[str, str]:
    """Return the summary that the text is or opens with, and the rest. Either may be empty."""
    if opening := _OPENING.match(text):
        inner, closing, rest = text.rpartition(f"</{opening[1]}>")
        return (inner + closing, rest.strip()) if closing else (text, "")
    # A model that is asked to wrap its summary in tags may still put a sentence before them.
    ends_so = text.rstrip().endswith(("\n</summary>", "</CONVERSATION HISTORY>"))
    return (text, "") if ends_so or _HEADING.match(text[:300]) else ("", text)


# Typed sentences, and what is too private to keep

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
