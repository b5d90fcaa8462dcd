"""Find secrets, and replace them before text is stored, indexed, sent or shown.

Redaction keeps the number of lines, and redacting twice changes nothing more.
"""

import re
from collections.abc import Sequence
from typing import cast

from consolidation.transcripts.secret_rules import MASK, RULES, masked

__all__ = ["MASK", "redact", "redact_all", "secret_line"]

_ANY_HINT = "|".join(f"(?:{rule.hint})" for rule in RULES)


def redact(text: str, patterns: Sequence[str] = ()) -> str:
    """The text with each secret masked. `patterns` are the scope's `redact` option."""
    for rule in RULES:
        text = rule.apply(text)
    return _redact_configured(text, patterns)


def secret_line(text: str, patterns: Sequence[str] = ()) -> int:
    """The number of the first line that holds a secret, or 0."""
    lines = zip(text.split("\n"), redact(text, patterns).split("\n"), strict=False)
    return next((number for number, (line, shown) in enumerate(lines, 1) if line != shown), 0)


def redact_all(texts: Sequence[str], patterns: Sequence[str] = ()) -> list[str]:
    """The same as `redact` on each text, many times faster: RE2 picks what each rule must read."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def hinted(hint: str, column: "pa.LargeStringArray") -> list[int]:
        found = pc.indices_nonzero(pc.match_substring_regex(column, hint))
        return cast(list[int], found.to_pylist())

    done = list(texts)
    suspects = hinted(_ANY_HINT, pa.array(done, pa.large_string()))
    column = pa.array([done[place] for place in suspects], pa.large_string())
    for rule in RULES if suspects else ():
        for place in map(suspects.__getitem__, hinted(rule.hint, column)):
            done[place] = rule.apply(done[place])
    return [_redact_configured(text, patterns) for text in done] if patterns else done


def _redact_configured(text: str, patterns: Sequence[str]) -> str:
    def replace(match: re.Match[str]) -> str:
        around = match.string[max(0, match.end() - len(MASK)) : match.start() + len(MASK)]
        return match[0] if MASK in around else masked(match[0])

    for pattern in patterns:
        text = re.sub(pattern, replace, text)
    return text
