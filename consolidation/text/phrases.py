"""Find and edit a phrase, however it is cased, wrapped or quoted."""

import re
from difflib import SequenceMatcher

from consolidation.text.hashing import PLAIN_PUNCTUATION
from consolidation.text.sentences import one_line
from consolidation.text.tokens import CJK

_SPELLINGS = {"'": "['‘’]", '"': '["“”]', "-": "[-–—]", " ": r"\s+"}
_LETTER = rf"[^\W{CJK}]"


def phrase_pattern(phrase: str) -> re.Pattern[str]:
    """Return a pattern that matches the phrase, but not inside a longer word or number."""
    plain = one_line(phrase.translate(PLAIN_PUNCTUATION))
    body = "".join(_SPELLINGS.get(char) or re.escape(char) for char in plain)
    left = rf"(?<!{_LETTER})(?<!\d[.,])" if re.match(_LETTER, plain) else ""
    right = rf"(?!{_LETTER})(?![.,]\d)" if re.match(_LETTER, plain[-1:]) else ""
    return re.compile(left + (body or "(?!)") + right, re.IGNORECASE)


def smallest_edit(actual: str, old: str, new: str) -> str:
    """Edit `actual`, a copy of `old` word for word, as `old` was edited into `new`.

    Words that stay keep the copy's case, line breaks and secrets.
    """
    theirs = re.findall(r"\S+\s*", new.strip())
    ours = re.findall(r"\S+\s*", actual)
    seen = old.split()
    if len(seen) != len(ours):
        return new.strip()
    steps = SequenceMatcher(None, seen, [word.strip() for word in theirs], autojunk=False)
    pieces: list[str] = []
    for tag, first, last, start, end in steps.get_opcodes():
        if tag == "equal":
            pieces += ours[first:last]
        elif start < end:
            gap = ours[last - 1][len(ours[last - 1].rstrip()) :] if first < last else " "
            pieces += [*theirs[start : end - 1], theirs[end - 1].rstrip() + gap]
    return "".join(word if word[-1].isspace() else f"{word} " for word in pieces).rstrip()
