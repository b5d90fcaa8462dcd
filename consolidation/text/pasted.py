"""Find the mail and quotations that a person pasted among their own words."""

import re
from collections.abc import Iterator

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
    """Return the start and end of the first pasted part, if there is one."""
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
