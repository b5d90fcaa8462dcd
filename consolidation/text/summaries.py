"""Recognise the summary that an SDK or an application puts in place of earlier turns."""

import re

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
