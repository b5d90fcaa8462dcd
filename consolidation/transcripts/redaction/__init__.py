"""Mask secrets before text is stored, indexed, sent or shown.

Redaction keeps the number of lines, and redacting twice changes nothing more. `rules.py` lists the
patterns that find candidates, and `checks.py` tells real secrets from code and placeholders.
"""

import hashlib
import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

import re2

from consolidation.transcripts.redaction.checks import is_generated
from consolidation.transcripts.redaction.rules import MASK as MASK
from consolidation.transcripts.redaction.rules import RULES, masked


def redact(text: str, patterns: Sequence[str] = ()) -> str:
    """Return the text with each secret masked. `patterns` are the scope's `redact` option."""
    hinted = _hinted_rules(text)
    for number, rule in enumerate(RULES) if hinted else ():
        if number in hinted and (changed := rule.apply(text)) != text:
            text, hinted = changed, _hinted_rules(changed)
    for pattern in patterns:
        text = re.sub(pattern, _mask_unless_masked, text)
    return text


def secret_line(text: str, patterns: Sequence[str] = ()) -> int:
    """Return the number of the first line that holds a secret, or 0."""
    lines = zip(text.split("\n"), redact(text, patterns).split("\n"), strict=False)
    return next((number for number, (line, shown) in enumerate(lines, 1) if line != shown), 0)


def rules_digest(patterns: Sequence[str] = ()) -> str:
    """Return a hash that changes whenever this package's code or these patterns do."""
    sources = (file.read_text("utf-8") for file in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256("\0".join([*sources, *sorted(patterns)]).encode()).hexdigest()


def removed_values(text: str, redacted: str) -> set[str]:
    """Return the secrets that were masked, if they are distinctive enough to search for."""
    values, place = set(), 0
    pieces = redacted.split(MASK)
    for number, (before, after) in enumerate(pairwise(pieces), 2):
        start = place + len(before)
        place = len(text) - len(after) if number == len(pieces) else text.find(after, start + 1)
        if place < 0:
            break
        values.add(text[start:place])
    return {v for v in values if len(v) >= 8 and (re.search(r"\d", v) or is_generated(v))}


def _hinted_rules(text: str) -> Sequence[int]:
    """Return the numbers of the rules whose hints match. RE2 tries all of them in one pass."""
    return _hints().Match(text.encode(errors="replace")) or ()


@cache
def _hints() -> re2.Set:
    hints = re2.Set.SearchSet()
    for rule in RULES:
        hints.Add(rule.hint)
    hints.Compile()
    return hints


def _mask_unless_masked(match: re.Match[str]) -> str:
    around = match.string[max(0, match.end() - len(MASK)) : match.start() + len(MASK)]
    return match[0] if MASK in around else masked(match[0])
