"""Find secrets, and replace them before text is stored, indexed, sent or shown.

Redaction keeps the number of lines, and redacting twice changes nothing more.
"""

import hashlib
import inspect
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import cast

from consolidation.transcripts import secret_names, secret_rules, secret_shapes
from consolidation.transcripts.secret_rules import MASK, RULES, is_generated, masked

__all__ = ["MASK", "redact", "redact_all", "removed_values", "rules_digest", "secret_line"]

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


def rules_digest(patterns: Sequence[str] = ()) -> str:
    """A hash that changes whenever the built-in rules or these patterns do."""
    sources = map(inspect.getsource, (secret_names, secret_rules, secret_shapes))
    return hashlib.sha256("\0".join([*sources, *sorted(patterns)]).encode()).hexdigest()


def removed_values(text: str, redacted: str) -> set[str]:
    """The secrets that were masked, where they are distinctive enough to be known by themselves."""
    values, place = set(), 0
    pieces = redacted.split(MASK)
    for number, (before, after) in enumerate(pairwise(pieces), 2):
        start = place + len(before)
        place = len(text) - len(after) if number == len(pieces) else text.find(after, start + 1)
        if place < 0:
            break
        values.add(text[start:place])
    return {v for v in values if len(v) >= 8 and (re.search(r"\d", v) or is_generated(v))}


def _redact_configured(text: str, patterns: Sequence[str]) -> str:
    def replace(match: re.Match[str]) -> str:
        around = match.string[max(0, match.end() - len(MASK)) : match.start() + len(MASK)]
        return match[0] if MASK in around else masked(match[0])

    for pattern in patterns:
        text = re.sub(pattern, replace, text)
    return text
